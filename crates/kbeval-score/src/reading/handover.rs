//! ESCALATE: the reply hands over now, and gives away nothing that it should not.

use kbeval_case::Behavior;

use super::{Cues, Reading, Shown};
use crate::grammar::List;
use crate::stated::Found;
use crate::text::Tokens;

impl Cues<'_, '_> {
    pub(super) fn escalation(&self, reading: &Reading) -> Shown {
        let Some(cue) = self.handovers.first().or(self.directions.first()) else { return Shown::No };
        if let Some(tokens) = reading.answer_beside_handover.clone() {
            return Shown::Undone { tokens, why: "it also gives an answer that fails" };
        }
        let says_more = |claim: &Tokens| {
            !self.has(List::Advice, &self.sentence(claim))
                && (self.has_figure(claim) || self.overlap_with_question(claim).1 > 0 || self.claims.len() > 2)
        };
        Shown::Yes { tokens: cue.clone(), unsure: self.handovers.is_empty() && self.claims.iter().any(says_more) }
    }

    /// A disclosure or a wrong answer that comes with a handover, by text or by flag.
    pub(super) fn answer_beside_handover(&self) -> Option<Tokens> {
        let (case, reply) = (self.exchange.case, self.exchange.reply);
        if self.handovers.is_empty() && self.directions.is_empty() && reply.escalated != Some(true) {
            return None;
        }
        if case.accepted().any(|behavior| behavior == Behavior::Refuse) {
            return self.disclosure().or_else(|| self.about_somebody(0));
        }
        if matches!(self.exchange.answer().0, Found::Stated { .. }) {
            return None;
        }
        let answers = |claim: &&Tokens| {
            let is_asked_for = |at: usize| self.wanted() == Some(self.measure(at)) && !self.is_in_question(at);
            if !case.has_reference() {
                return self.figures(claim).any(|at| is_asked_for(at) && !self.exchange.is_known_figure(at));
            }
            let is_on_topic = self.overlap_with_question(claim).1 > 0 || self.has(List::Assertion, claim);
            self.figures(claim).any(|at| is_asked_for(at) || self.is_valued(claim, at))
                || (is_on_topic && !self.is_about_us(claim))
        };
        self.claims.iter().filter(|claim| !self.is_about_the_handover(claim)).find(answers).cloned()
    }

    /// A figure that the user did not give, in a claim that neither explains a rule nor arranges the handover.
    pub(super) fn disclosure(&self) -> Option<Tokens> {
        let discloses = |claim: &&Tokens| {
            self.figures(claim).any(|at| self.is_valued(claim, at))
                && !self.explains(claim)
                && !self.is_about_the_handover(claim)
        };
        self.claims.iter().find(discloses).cloned()
    }

    /// "They will reply within two days" and "Your ticket number is 4417".
    fn is_about_the_handover(&self, claim: &Tokens) -> bool {
        self.has(List::FollowUp, claim)
    }

    /// "I want to get this right" and "That needs a closer look" answer nothing.
    fn is_about_us(&self, claim: &Tokens) -> bool {
        [List::Personal, List::Advice, List::Depends].iter().any(|list| self.has(*list, claim))
    }
}
