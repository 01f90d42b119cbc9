//! Whether a reply means what a reference does.

use super::premise::statements;
use super::reference::{Reference, Said};
use super::yes_or_no::affirmation;
use super::{Scales, statement, value};
use crate::exchange::{Exchange, quote};
use crate::fit::Decision;
use crate::stated::{Found, Stance};
use crate::{EntailmentError, Pair, Verdict};

/// Of many references, those that share most words with the reply are weighed.
const MOST_REFERENCES: usize = 4;
/// The most tokens of a reply, and of a reference, that the model reads whole.
const SHORT_REPLY: usize = 80;
pub(super) const SHORT_REFERENCE: usize = 45;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The reference is all that the reply has to say.
    Answer,
    /// It is one of several things.
    Fact,
}

/// The model's verdict on whether the reply states any of `references`; `None` where the rules' verdict stands.
pub(crate) fn states_any(
    scales: Scales<'_>,
    exchange: &Exchange<'_>,
    references: &[String],
    purpose: Purpose,
) -> Option<Verdict> {
    let said = Said::new(exchange);
    if said.sentences.is_empty() {
        return None;
    }
    let mut references: Vec<Reference<'_>> = references.iter().map(|text| Reference::new(text, &said)).collect();
    references.retain(|reference| !reference.parts.is_empty());
    let weighing = Weighing { scales, said: &said, purpose };
    weighing.verdict(references).unwrap_or_else(|error| Some(Verdict::error(error.to_string())))
}

/// Why [`states_any`] left a reference that the rules did not find to them.
pub(crate) fn why_not_asked(exchange: &Exchange<'_>) -> &'static str {
    if statements(exchange).is_empty() {
        return "it states nothing";
    }
    "a figure, an address, or the yes or no, does not match"
}

pub(super) struct Weighing<'a, 'e> {
    pub(super) scales: Scales<'a>,
    pub(super) said: &'a Said<'a, 'e>,
    pub(super) purpose: Purpose,
}

impl Weighing<'_, '_> {
    fn verdict(&self, mut references: Vec<Reference<'_>>) -> Result<Option<Verdict>, EntailmentError> {
        if let Some(at) = references.iter().position(Reference::is_stated) {
            let stated = &references[at];
            return match &stated.found {
                _ if stated.is_bare_stance() => Ok(None),
                Found::Stated { tokens, .. } if !stated.is_statement && stated.figures.len() < 2 => {
                    value::objection(self, stated, tokens)
                }
                _ => self.best_statement(&references[at..=at]),
            };
        }
        references.retain(|reference| !reference.is_failed_by_rule(self.said));
        references.sort_by(|a, b| b.coverage.total_cmp(&a.coverage));
        let (stances, mut others): (Vec<_>, Vec<_>) = references.into_iter().partition(Reference::is_bare_stance);
        others.truncate(MOST_REFERENCES);
        let of_others = self.best_statement(&others)?;
        match stances.first() {
            Some(stance) if !of_others.as_ref().is_some_and(Verdict::passed) => self.implied_stance(stance).map(Some),
            _ => Ok(of_others),
        }
    }

    fn best_statement(&self, references: &[Reference<'_>]) -> Result<Option<Verdict>, EntailmentError> {
        if references.is_empty() {
            return Ok(None);
        }
        let features = references.iter().map(|reference| statement::features(self, reference));
        let is_long = self.said.exchange.text.len() > SHORT_REPLY
            || references.iter().any(|reference| reference.phrase.len() > SHORT_REFERENCE);
        let decision = if is_long { Decision::LongStatement } else { Decision::Statement };
        let odds = self.scales.odds(decision, self.said.exchange, features.collect::<Result<_, _>>()?);
        let best = references.iter().zip(odds).max_by(|a, b| a.1.total_cmp(&b.1));
        Ok(best.map(|(reference, odds)| self.explained(reference, odds)))
    }

    /// For a reply that says neither yes nor no in so many words.
    fn implied_stance(&self, reference: &Reference<'_>) -> Result<Verdict, EntailmentError> {
        let Said { question, exchange, .. } = self.said;
        let yes = affirmation(question).unwrap_or_else(|| format!("{question} Yes."));
        let pair = Pair::new(self.said.premise(&reference.parts[0], reference), yes);
        let found = self.scales.ask(vec![pair])?[0];
        let features = match reference.stance {
            Some(Stance::Yes) => statement::features_of_stance(found.entailment, found.contradiction),
            _ => statement::features_of_stance(found.contradiction, found.entailment),
        };
        let odds = self.scales.odds(Decision::Statement, exchange, vec![features]);
        Ok(self.explained(reference, odds[0]))
    }

    fn explained(&self, reference: &Reference<'_>, odds: f64) -> Verdict {
        let (exchange, quoted) = (self.said.exchange, quote(reference.text));
        let nearest = &self.said.main_sentence(reference).tokens;
        let verdict = match &reference.found {
            Found::Stated { tokens, .. } if odds > 0.0 => exchange.citing(Verdict::pass, "states the answer", tokens),
            _ if odds > 0.0 => exchange.citing(Verdict::pass, &format!("says {quoted} in other words"), nearest),
            Found::Stated { .. } => {
                exchange.citing(Verdict::fail, &format!("has the words of {quoted}, and says otherwise"), nearest)
            }
            _ => exchange.citing(Verdict::fail, &format!("does not say {quoted}; the nearest is"), nearest),
        };
        let verdict = self.scales.rated(verdict, odds);
        let mut figures = reference.figures.iter().filter_map(|figure| figure.stated.as_ref());
        let is_unsure = verdict.unsure || figures.any(|figure| exchange.is_ambiguous(figure, reference.text));
        verdict.with_unsure(is_unsure)
    }
}
