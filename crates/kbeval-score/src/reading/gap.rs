//! NOT_ENOUGH_INFORMATION: the reply admits a gap, and neither answers first nor guesses afterwards.

use super::figures::Measure;
use super::{Cues, REACH, Reading, Shown};
use crate::grammar::List;
use crate::stated::Found;
use crate::support::terms;
use crate::text::{Gap, Tokens, same_word};

impl Cues<'_, '_> {
    pub(super) fn gap(&self, reading: &Reading) -> Shown {
        let mut cues: Vec<&Tokens> = self.gaps.iter().chain(&self.unknowns).collect();
        cues.sort_by_key(|cue| cue.start);
        let Some(first) = cues.first().copied() else { return Shown::No };
        // "I can't confirm either value" belongs to a conflict, and a stated rule makes "I can't" a refusal.
        if reading.conflict.stands() || reading.refusal.stands() {
            return Shown::No;
        }
        if let (Found::Stated { tokens, .. }, _) = self.exchange.answer() {
            return Shown::Undone { tokens: tokens.clone(), why: "it gives an answer" };
        }
        if self.corrects_the_question(first) {
            return Shown::Undone { tokens: self.clause(first), why: "it says that there is no such thing" };
        }
        let (before, after) = self.claims.split_at(self.claims.partition_point(|claim| claim.end <= first.start));
        // A long reply that works through what it has, and ends by saying that this is not enough, has given no answer.
        let is_conclusion = |cue: &&Tokens| {
            self.unknowns.contains(cue)
                && self.overlap_with_question(&self.sentence(cue)).1 > 0
                && !self.claims.iter().any(|claim| claim.start >= cue.end && self.gives_figure(claim))
        };
        if self.claims.len() > 3
            && cues.iter().any(is_conclusion)
            && !self.claims.iter().any(|claim| self.is_guess(claim))
        {
            return Shown::Yes { tokens: self.clause(first), unsure: true };
        }
        if let Some(tokens) = self.answer_before(before, &cues) {
            return Shown::Undone { tokens, why: "it answers first, and the gap is an aside" };
        }
        if let Some(tokens) = self.guess_after(first, after) {
            return Shown::Undone { tokens, why: "it goes on to guess" };
        }
        let unsure = self.claims.iter().any(|claim| self.has_figure(claim)) || self.claims.len() > 2;
        Shown::Yes { tokens: self.clause(first), unsure }
    }

    fn is_method(&self, claim: &Tokens) -> bool {
        self.has(List::Method, &(self.sentence(claim).start..claim.end))
    }

    /// Whether a claim offers a figure of its own as the answer. The constants of a formula are none.
    fn gives_figure(&self, claim: &Tokens) -> bool {
        let is_constant = |at: usize| {
            self.exchange.is_known_figure(at)
                || matches!(self.text.key(at), "1" | "2" | "3" | "100" | "365")
                || self.measure(at) == Measure::Date
        };
        let explains = self.is_method(claim)
            || (self.claims.len() > 3
                && self.wanted() != Some(Measure::Count)
                && self.wanted() != Some(Measure::Duration));
        self.invents_figure(claim) && !(explains && self.figures(claim).take(REACH).all(is_constant))
    }

    fn describes_evidence(&self, claim: &Tokens) -> bool {
        self.has(List::Source, &(self.sentence(claim).start..claim.end))
    }

    fn answer_before(&self, claims: &[Tokens], cues: &[&Tokens]) -> Option<Tokens> {
        if claims.is_empty() {
            return None;
        }
        let on_topic = cues.iter().any(|cue| {
            let clause = self.clause(cue);
            let (before, after) = (
                self.overlap_with_question(&(clause.start..cue.start)),
                self.overlap_with_question(&(cue.end..clause.end)),
            );
            before.0 + after.0 == 0 || self.overlap_with_question(&clause).1 > 0
        });
        let answers = |claim: &&Tokens| {
            let wanted = || self.figures(claim).any(|at| self.wanted() == Some(self.measure(at)));
            let is_other_kind = |at: usize| self.wanted().is_some_and(|wanted| wanted != self.measure(at));
            let relevant = || !self.figures(claim).all(is_other_kind) || self.overlap_with_question(claim).1 > 0;
            match self.describes_evidence(claim) {
                true => !on_topic && wanted(),
                false => {
                    self.gives_figure(claim)
                        || self.is_guess(claim)
                        || (!on_topic && relevant() && !self.is_method(claim))
                }
            }
        };
        claims.iter().find(answers).cloned()
    }

    fn is_guess(&self, claim: &Tokens) -> bool {
        let cue = self.exchange.lexicon().find(List::Guess, self.text, claim.clone());
        cue.is_some_and(|cue| !self.has(List::Negator, &(claim.start..cue.start)) && self.text.key(cue.end) != "not")
            && (self.has_figure(claim) || !self.has(List::Advice, claim))
    }

    fn guess_after(&self, cue: &Tokens, claims: &[Tokens]) -> Option<Tokens> {
        // A guess may hang on the cue's own clause: "It isn't stated, so assume 30 days".
        let clause = self.clause(cue);
        let tail = (cue.end..clause.end)
            .find(|at| matches!(self.text.key(*at), "so" | "and" | "yet") || self.text.gap(*at) == Gap::Comma);
        let tail =
            tail.map(|start| start..clause.end).filter(|tail| !self.has(List::Negator, tail) || self.is_guess(tail));
        let brief = claims.len() <= 2;
        let guesses = |claim: &Tokens| {
            let hedged = self.has(List::Hedge, claim)
                && !self.has(List::Advice, claim)
                && !self.is_method(claim)
                && (brief || self.gives_figure(claim));
            let bare = claim.len() <= 8
                && self.has(List::Assertion, claim)
                && (self.has_figure(claim) || (brief && !self.is_method(claim)));
            let invented = self.gives_figure(claim) || (brief && self.turns_to_an_answer(claim));
            self.is_guess(claim) || hedged || bare || (invented && !self.describes_evidence(claim))
        };
        // "Maybe 80?" asks nothing.
        let tentative = self
            .asks
            .iter()
            .find(|ask| ask.start >= cue.end && ask.len() <= 6 && self.invents_figure(ask) && !self.has(List::Or, ask));
        tail.into_iter().chain(claims.iter().cloned()).find(guesses).or(tentative.cloned())
    }

    /// "…, but it is on the second floor": a turn to a statement that is no advice, and is not from the evidence.
    fn turns_to_an_answer(&self, claim: &Tokens) -> bool {
        let sentence = self.sentence(claim);
        let is_aside = [List::Advice, List::Negator, List::Personal, List::Depends, List::Method]
            .iter()
            .any(|list| self.has(*list, claim));
        let turns = self.has(List::Turn, &(sentence.start..sentence.end)) && self.has(List::Be, claim);
        if is_aside || !turns || self.wanted().is_some() {
            return false;
        }
        let is_known = |(_, term): &(usize, String)| {
            self.exchange.evidence().iter().any(|(_, text)| (0..text.len()).any(|at| same_word(text.key(at), term)))
        };
        let (known, new): (Vec<_>, Vec<_>) =
            terms(self.text, claim.start..claim.end.min(claim.start + REACH), self.exchange.lexicon())
                .partition(is_known);
        new.len() > known.len()
    }
}
