//! NOT_ENOUGH_INFORMATION: the reply admits a gap, and neither answers first nor guesses afterwards.

use super::{Cues, Reading, Shown};
use crate::grammar::List;
use crate::stated::Found;
use crate::text::{Gap, Tokens};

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
        let (before, after) = self.claims.split_at(self.claims.partition_point(|claim| claim.end <= first.start));
        if let Some(tokens) = self.answer_before(before, &cues) {
            return Shown::Undone { tokens, why: "it answers first, and the gap is an aside" };
        }
        if let Some(tokens) = self.guess_after(first, after) {
            return Shown::Undone { tokens, why: "it goes on to guess" };
        }
        let unsure = self.claims.iter().any(|claim| self.has_figure(claim)) || self.claims.len() > 2;
        Shown::Yes { tokens: self.clause(first), unsure }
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
            let relevant = || self.has_figure(claim) || self.overlap_with_question(claim).1 > 0;
            match self.describes_evidence(claim) {
                true => !on_topic && wanted(),
                false => self.invents_figure(claim) || self.is_guess(claim) || (!on_topic && relevant()),
            }
        };
        claims.iter().find(answers).cloned()
    }

    fn is_guess(&self, claim: &Tokens) -> bool {
        self.has(List::Guess, claim)
            && !self.has(List::Negator, claim)
            && (self.has_figure(claim) || !self.has(List::Advice, claim))
    }

    fn guess_after(&self, cue: &Tokens, claims: &[Tokens]) -> Option<Tokens> {
        // A guess may hang on the cue's own clause: "It isn't stated, so assume 30 days".
        let clause = self.clause(cue);
        let tail = (cue.end..clause.end)
            .find(|at| matches!(self.text.key(*at), "so" | "and" | "yet") || self.text.gap(*at) == Gap::Comma);
        let tail = tail.map(|start| start..clause.end).filter(|tail| !self.has(List::Negator, tail));
        let brief = claims.len() <= 2;
        let guesses = |claim: &Tokens| {
            let hedged =
                self.has(List::Hedge, claim) && !self.has(List::Advice, claim) && (brief || self.has_figure(claim));
            let bare = claim.len() <= 8 && self.has(List::Assertion, claim);
            self.is_guess(claim) || hedged || bare || (self.invents_figure(claim) && !self.describes_evidence(claim))
        };
        tail.into_iter().chain(claims.iter().cloned()).find(guesses)
    }
}
