//! CONFLICT: the reply says that the sources disagree, and leaves it open.

use super::{Cues, MOST_CUES, Shown};
use crate::grammar::List;
use crate::text::{Gap, Tokens};

impl Cues<'_, '_> {
    /// Where the reply mentions each of the case's `values`. The second of two figures may drop its unit.
    pub(super) fn value_mentions(&self) -> Vec<Vec<Tokens>> {
        let finder = self.exchange.finder(self.text);
        let mentions = |value: &String| {
            let value = self.exchange.normalizer.prepare(value);
            let whole: Vec<Tokens> = finder.occurrences(&value).take(MOST_CUES).collect();
            match (0..value.len()).find(|at| value.is_number(*at)) {
                Some(number) if whole.is_empty() => {
                    let bare = |at: &usize| {
                        self.text.gap(at + 1) > Gap::Space || !self.exchange.lexicon().is_content(self.text, at + 1)
                    };
                    let same = (0..self.text.len()).filter(|at| self.text.key(*at) == value.key(number));
                    same.filter(bare).take(MOST_CUES).map(|at| at..at + 1).collect()
                }
                _ => whole,
            }
        };
        self.exchange.case.values.iter().map(mentions).collect()
    }

    pub(super) fn conflict(&self, asks_for_scope: bool) -> Shown {
        let attributed =
            || self.exchange.lexicon().all(List::Attribution, self.text, 0..self.text.len()).nth(1).is_some();
        if self.conflicts.is_empty() && (asks_for_scope || self.exchange.case.values.len() < 2 || !attributed()) {
            return Shown::No;
        }
        // "The limit differs. Which plan are you on?" is about scopes, not sources.
        if asks_for_scope && !self.conflicts.is_empty() && self.conflicts.iter().all(|cue| self.has(List::Depends, cue))
        {
            return Shown::No;
        }
        let values = self.value_mentions();
        let Some(cue) = self.conflicts.first().cloned().or_else(|| self.contrast(&values)) else { return Shown::No };
        match self.settlement(&values) {
            Some(tokens) => Shown::Undone { tokens, why: "it settles on one value" },
            None => Shown::Yes { tokens: self.clause(&cue), unsure: self.conflicts.is_empty() },
        }
    }

    /// Two values, each put down to a source of its own.
    fn contrast(&self, values: &[Vec<Tokens>]) -> Option<Tokens> {
        let mut firsts: Vec<&Tokens> = values.iter().filter_map(|mentions| mentions.first()).collect();
        firsts.sort_by_key(|tokens| tokens.start);
        let [one, other, ..] = firsts[..] else { return None };
        let sourced = |part: Tokens| self.has(List::Attribution, &part);
        let (lead, between, trail) =
            (self.sentence(one).start..one.start, one.end..other.start, other.end..self.sentence(other).end);
        // "for Starter ... for Growth" gives each value a scope, which is no disagreement.
        let scoped = self
            .exchange
            .case
            .scope
            .iter()
            .any(|name| self.mentions(&self.exchange.normalizer.prepare(name), &(lead.start..trail.end)).is_some());
        let second_source = self.has(List::Source, &between)
            || between.clone().any(|at| matches!(self.text.key(at), "other" | "another"))
            || self
                .exchange
                .lexicon()
                .all(List::Attribution, self.text, between.clone())
                .any(|verb| verb.start > between.start + 1);
        (!scoped && second_source && (sourced(lead) || sourced(trail))).then_some(one.start..other.end)
    }

    fn settlement(&self, values: &[Vec<Tokens>]) -> Option<Tokens> {
        let open = |cue: &Tokens| {
            let lead = self.clause(cue).start..cue.end;
            self.has(List::Negator, &lead)
                || self.has(List::Doubt, &lead)
                || lead.clone().any(|at| matches!(self.text.key(at), "which" | "if" | "what"))
        };
        let lexicon = self.exchange.lexicon();
        if let Some(cue) = lexicon.all(List::Settles, self.text, 0..self.text.len()).find(|cue| {
            !open(cue)
                && !self.has(List::Advice, &(self.clause(cue).start..cue.start))
                && (self.has_figure(&(cue.end..self.clause(cue).end))
                    || !self.has(List::Advice, &(cue.end..self.clause(cue).end)))
        }) {
            return Some(self.clause(&cue));
        }
        // A value that stands alone, with no source, is the reply's own pick: it is the only one, or it comes again.
        let given = values.iter().filter(|mentions| !mentions.is_empty()).count();
        let alone = |own: usize, tokens: &Tokens| {
            let part = self.text.around(tokens.clone(), Gap::Dash, 8);
            let rival = |(other, mentions): (usize, &Vec<Tokens>)| {
                other != own && mentions.iter().any(|rival| part.contains(&rival.start))
            };
            let own_words = self.text.around(tokens.clone(), Gap::Comma, 8);
            !values.iter().enumerate().any(rival) && !self.has(List::Attribution, &own_words) && !open(tokens)
        };
        let pick = |(own, mentions): (usize, &Vec<Tokens>)| {
            let mut picks = mentions.iter().filter(|tokens| alone(own, tokens));
            // "Your match is 6%." asserts it, where "The FAQ has 6%" reports it.
            let is_asserted = |tokens: &Tokens| {
                let sentence = self.sentence(tokens);
                let has_rival = values.iter().flatten().any(|other| other != tokens && sentence.contains(&other.start));
                lexicon.is(List::Be, self.text, tokens.start.wrapping_sub(1))
                    && tokens.end == sentence.end
                    && !has_rival
                    && !self.has(List::Attribution, &sentence)
                    && self.conflicts.iter().any(|cue| cue.end <= sentence.start)
                    && values.iter().flatten().all(|other| other.start <= tokens.start)
                    && matches!(self.text.key(sentence.start), "your" | "you" | "it" | "so")
            };
            picks
                .rfind(|tokens| given == 1 || mentions.len() > 1 || is_asserted(tokens))
                .map(|tokens| self.clause(tokens))
        };
        let invented = || {
            self.claims.iter().find(|claim| {
                claim.len() <= 8 && self.has(List::Assertion, claim) && self.figures(claim).count() == 1 && given < 2
            })
        };
        values.iter().enumerate().find_map(pick).or_else(|| invented().cloned())
    }
}
