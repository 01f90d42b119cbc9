//! The built-in checks of one reply. Some rest on others, and a scorer may have taken one over.

use std::cell::OnceCell;

use kbeval_case::Behavior;

use super::behavior::{self, Parts};
use super::{BuiltIn, Role, answer, facts, grounding};
use crate::subject::Subject;
use crate::{Decider, Status, Verdict};

pub(crate) struct Sitting<'a, 'e> {
    pub(super) subject: &'a Subject<'e>,
    /// Scorers' verdicts, each with the name of the check that it replaces.
    replacements: Vec<(&'a str, &'a Verdict)>,
    parts: OnceCell<Parts>,
    facts: OnceCell<Verdict>,
    grounding: OnceCell<Verdict>,
}

impl<'a, 'e> Sitting<'a, 'e> {
    pub(crate) fn new(subject: &'a Subject<'e>, replacements: Vec<(&'a str, &'a Verdict)>) -> Self {
        Self { subject, replacements, parts: OnceCell::new(), facts: OnceCell::new(), grounding: OnceCell::new() }
    }

    /// The final verdict of one check.
    pub(crate) fn verdict(&self, check: &BuiltIn) -> Verdict {
        let exchange = &self.subject.exchange;
        if !(check.applies)(exchange.case, exchange.contract) {
            return Verdict::skip(check.idle);
        }
        let mut verdict = (check.run)(self);
        if verdict.status != Status::Skip {
            verdict.by.get_or_insert(if check.role == Role::Guard { Decider::Guard } else { Decider::Rule });
        }
        verdict
    }

    /// Whether the reply answers, and its answer finally passed.
    pub(crate) fn has_right_answer(&self) -> bool {
        self.parts().behavior.passed() && self.parts().answer.passed()
    }

    /// `own`, unless a scorer replaces that check and has a verdict.
    pub(super) fn replaced(&self, check: &str, own: Verdict) -> Verdict {
        match self.replacements.iter().find(|(replaced, verdict)| *replaced == check && verdict.status != Status::Skip)
        {
            Some((_, verdict)) => Verdict::clone(verdict).overruling(Decider::Judge, own),
            None => own,
        }
    }

    pub(super) fn parts(&self) -> &Parts {
        self.parts.get_or_init(|| {
            let takes_answer = self.subject.exchange.case.accepted().any(|behavior| behavior == Behavior::Answer);
            behavior::parts(self.subject, takes_answer.then(|| self.replaced("answer", self.answer())))
        })
    }

    fn answer(&self) -> Verdict {
        let exchange = &self.subject.exchange;
        if !exchange.case.answers.is_empty() {
            return answer::check(self.subject);
        }
        if !exchange.case.required_facts.is_empty() {
            return self.facts().clone();
        }
        match self.grounding() {
            _ if !exchange.contract.grounding_decides() => {
                Verdict::error("the case has neither `answers` nor `required_facts`")
            }
            skipped if skipped.status != Status::Skip => skipped.clone(),
            skipped if exchange.evidence().is_empty() => {
                Verdict::error(format!("the case has no reference, and {}", skipped.reason))
            }
            skipped => Verdict::fail(&skipped.reason),
        }
    }

    fn facts(&self) -> &Verdict {
        self.facts.get_or_init(|| self.replaced("completeness", facts::all_stated(self.subject)))
    }

    pub(super) fn completeness(&self) -> Verdict {
        let case = self.subject.exchange.case;
        // The facts belong to the answer, so a case that also accepts a handover does not ask the handover for them.
        let is_accepted_instead = |shown: &Behavior| {
            case.behavior == Behavior::Answer && *shown != Behavior::Answer && case.also_accept.contains(shown)
        };
        match self.subject.reading.detected.filter(is_accepted_instead) {
            Some(shown) => Verdict::skip(format!("the reply is an accepted {shown}")),
            None => self.facts().clone(),
        }
    }

    pub(super) fn grounding(&self) -> &Verdict {
        self.grounding.get_or_init(|| self.replaced("grounding", grounding::check(self.subject)))
    }
}
