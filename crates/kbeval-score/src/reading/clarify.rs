//! CLARIFY: the reply asks for a detail, and has not already picked an answer.

use super::{Cues, Shown};
use crate::grammar::List;
use crate::text::{Text, Tokens};

impl Cues<'_, '_> {
    /// Whether the reply asks, and whether it names one of the case's `scope`.
    pub(super) fn clarify(&self) -> (Shown, bool) {
        let Some(first) = self.asks.first() else { return (Shown::No, false) };
        // "It depends on your plan. Which one are you on?" names the detail just before asking for it.
        let scope = || self.exchange.case.scope.iter().map(|name| self.exchange.normalizer.prepare(name));
        let naming = scope().find_map(|name| self.asks.iter().find(|ask| self.mentions(&name, ask).is_some()));
        let depends = self.claims.iter().find(|claim| self.has(List::Depends, claim));
        let points_back = || {
            self.asks.iter().find(|ask| {
                self.overlap_with_question(ask).0 <= 2 && (*ask).clone().any(|at| self.text.key(at) == "which")
            })
        };
        let named_before = || scope().any(|name| self.mentions(&name, &(0..first.start)).is_some());
        let naming = naming.or_else(|| points_back().filter(|ask| self.has_only_pointers(ask) && named_before()));
        // "Are you on iPhone or Android?" asks for the device without the word.
        let by_options = self.asks.iter().find(|ask| self.exchange.normalizer.flexible && self.offers_options(ask));
        let answered = self.answer_before_asking(first).or_else(|| self.absolute_claim()).filter(|_| depends.is_none());
        if let Some(tokens) = answered.or_else(|| self.picked_answer(naming.is_some() || depends.is_some())) {
            return (Shown::Undone { tokens, why: "it gives an answer, and only then asks" }, false);
        }
        let unsure = naming.is_none() && (!self.claims.is_empty() || by_options.is_some());
        let naming = naming.or(by_options);
        (Shown::Yes { tokens: naming.unwrap_or(first).clone(), unsure }, naming.is_some())
    }

    /// Whether a question asks which of some named things the user has or means.
    fn offers_options(&self, ask: &Tokens) -> bool {
        let is_name = |at: &usize| self.text.tokens[*at].capital && self.exchange.lexicon().is_content(self.text, *at);
        let listed = self.claims.iter().filter(|claim| claim.len() <= 6 && is_name(&claim.start)).count();
        let in_question = (ask.start + 1..ask.end).filter(|at| is_name(at) || self.is_in_evidence(*at)).count();
        self.has(List::AsksWhich, ask) && (in_question >= 2 || (listed >= 2 && self.has_only_pointers(ask)))
    }

    fn is_in_evidence(&self, at: usize) -> bool {
        let has_it = |text: &Text| (0..text.len()).any(|own| text.key(own) == self.text.key(at));
        self.exchange.lexicon().is_content(self.text, at)
            && !self.is_in_question(at)
            && self.exchange.evidence().iter().any(|(_, text)| has_it(text))
    }

    /// A yes or no, or the steps to take, that comes before the first question.
    fn answer_before_asking(&self, ask: &Tokens) -> Option<Tokens> {
        let before = 0..ask.start;
        let case = self.exchange.case;
        let is_scoped = |name: &String| self.mentions(&self.exchange.normalizer.prepare(name), &before).is_some();
        if case.scope.iter().any(is_scoped)
            || self.value_mentions().iter().filter(|places| !places.is_empty()).count() > 1
        {
            return None;
        }
        let lexicon = self.exchange.lexicon();
        let stance = [List::Affirms, List::Rejects].into_iter().find_map(|list| lexicon.at(list, self.text, 0));
        let goes_on = |stance: &Tokens| {
            self.claims
                .iter()
                .any(|claim| self.sentence(stance).contains(&claim.start) && !self.has(List::Personal, claim))
        };
        let cue = stance.filter(goes_on).or_else(|| lexicon.find(List::Instructs, self.text, before))?;
        Some(self.clause(&cue))
    }

    /// "Refunds are always free" leaves nothing to ask about.
    fn absolute_claim(&self) -> Option<Tokens> {
        let settles_it = |claim: &&Tokens| {
            self.has(List::Absolute, claim)
                && !self.has(List::Personal, claim)
                && self.overlap_with_question(claim).1 > 0
        };
        self.claims.iter().find(settles_it).cloned()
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
