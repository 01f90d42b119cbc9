//! CLARIFY: the reply asks for a detail, and has not already picked an answer.

use super::{Cues, Shown};
use crate::grammar::List;
use crate::text::Tokens;

impl Cues<'_, '_> {
    /// Whether the reply asks, and whether it names one of the case's `scope`.
    pub(super) fn clarify(&self) -> (Shown, bool) {
        let Some(first) = self.asks.first() else { return (Shown::No, false) };
        // "It depends on your plan. Which one are you on?" names the detail just before asking for it.
        let scope = || self.exchange.case.scope.iter().map(|name| self.exchange.matcher.prepare(name));
        let naming = scope().find_map(|name| self.asks.iter().find(|ask| self.mentions(&name, ask).is_some()));
        let depends = self.claims.iter().find(|claim| self.has(List::Depends, claim));
        let points_back = || {
            self.asks.iter().find(|ask| {
                self.overlap_with_question(ask).0 <= 2 && (*ask).clone().any(|at| self.text.key(at) == "which")
            })
        };
        let named_before = || scope().any(|name| self.mentions(&name, &(0..first.start)).is_some());
        let naming = naming.or_else(|| points_back().filter(|ask| self.has_only_pointers(ask) && named_before()));
        if let Some(tokens) = self.picked_answer(naming.is_some() || depends.is_some()) {
            return (Shown::Undone { tokens, why: "it gives an answer, and only then asks" }, false);
        }
        let unsure = naming.is_none() && !self.claims.is_empty();
        (Shown::Yes { tokens: naming.unwrap_or(first).clone(), unsure }, naming.is_some())
    }

    /// Whether a question has no subject of its own, as in "Which one do you mean?".
    fn has_only_pointers(&self, ask: &Tokens) -> bool {
        let lexicon = self.exchange.lexicon();
        ask.clone().all(|at| {
            !lexicon.is_content(self.text, at) || lexicon.is(List::Pointer, self.text, at) || self.text.key(at) == "1"
        })
    }

    /// The claim that commits to one answer. Giving every scoped value commits to none.
    fn picked_answer(&self, explains: bool) -> Option<Tokens> {
        let values = self.value_mentions();
        let in_claim = |tokens: &Tokens| self.claims.iter().any(|claim| claim.contains(&tokens.start));
        let given = values.iter().filter(|mentions| !mentions.is_empty()).count();
        if let Some(only) = values.iter().flatten().find(|tokens| given == 1 && values.len() > 1 && in_claim(tokens)) {
            return Some(only.clone());
        }
        if given > 1 {
            return None;
        }
        let mut with_figures =
            self.claims.iter().filter(|claim| self.figures(claim).any(|at| !self.is_in_question(at)));
        let figures = self.claims.iter().flat_map(|claim| self.figures(claim)).count();
        match with_figures.next() {
            Some(claim) if figures == 1 || !explains || self.invents_figure(claim) && !values.is_empty() => {
                Some(claim.clone())
            }
            _ if explains || !self.gaps.is_empty() || !self.unknowns.is_empty() => None,
            // With no sign that something is missing, a question after a statement on the topic is small talk.
            _ => self
                .claims
                .iter()
                .find(|claim| self.overlap_with_question(claim).1 > 0 && !self.has(List::Personal, claim))
                .cloned(),
        }
    }
}
