//! Whether a reply means what a reference does.

use super::premise::{Sentence, joined, statements};
use super::reference::{Reference, Said};
use super::yes_or_no::affirmation;
use super::{log_odds, weigh};
use crate::exchange::{Exchange, quote};
use crate::stated::{Found, Stance, Withheld};
use crate::text::Tokens;
use crate::{EntailmentError, EntailmentModel, Pair, Verdict};

/// The weight of the log-odds that the reply entails the reference.
const FORWARD: f64 = 0.35;
/// The weight of the log-odds that the reference entails the reply's main sentence.
const BACKWARD: f64 = 0.25;
/// The weight of the share of the reference's words that the reply has.
const COVERAGE: f64 = 0.8;
/// The weight of the words that a long reference and the reply share, since the model reads only its start.
const OVERLAP: f64 = 3.0;
/// Where the sum starts.
const PRIOR: f64 = 0.2;
/// What it costs that the rules saw the reply deny or doubt the reference.
const WITHHELD: f64 = 1.2;
/// What stands in for the second, short of the first, where only the first is asked.
const ONE_WAY: f64 = 2.0;
/// A sum this near to 0 is a close call.
const CLOSE: f64 = 0.8;
/// How likely a contradiction must be to undo what the rules found.
const CONTRADICTED: f64 = 0.95;
/// How much likelier another figure must be the reply's answer to undo it.
const OUTBID: f64 = 0.4;

/// Of many references, those that share most words with the reply are weighed.
const MOST_REFERENCES: usize = 4;
/// A long reference is taken to lead with its answer.
const MOST_SENTENCES: usize = 3;
const MOST_RIVALS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The reference is all that the reply has to say.
    Answer,
    /// It is one of several things.
    Fact,
}

/// The model's verdict on whether the reply states any of `references`; `None` where the rules' verdict stands.
pub(crate) fn states_any(
    model: &dyn EntailmentModel,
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
    let weighing = Weighing { model, said: &said, purpose };
    weighing.verdict(references).unwrap_or_else(|error| Some(Verdict::error(error.to_string())))
}

/// Why [`states_any`] left a reference that the rules did not find to them.
pub(crate) fn why_not_asked(exchange: &Exchange<'_>) -> &'static str {
    if statements(exchange).is_empty() { "it states nothing" } else { "a figure, or the yes or no, does not match" }
}

struct Weighing<'a, 'e> {
    model: &'a dyn EntailmentModel,
    said: &'a Said<'a, 'e>,
    purpose: Purpose,
}

/// How one reference came out. It passes above 0.
struct Weighed<'a> {
    sum: f64,
    reference: &'a str,
    /// The sentence of the reply that counted most.
    sentence: Tokens,
}

impl Weighing<'_, '_> {
    fn verdict(&self, mut references: Vec<Reference<'_>>) -> Result<Option<Verdict>, EntailmentError> {
        let exchange = self.said.exchange;
        if let Some(stated) = references.iter().find(|reference| matches!(reference.found, Found::Stated { .. })) {
            return self.objection(stated);
        }
        let spoken = exchange.finder(&exchange.text).spoken_stance().map(|(stance, _)| stance);
        let is_opposed =
            |reference: &Reference<'_>| reference.stance.zip(spoken).is_some_and(|(own, spoken)| own != spoken);
        references.retain(|reference| !is_opposed(reference) && !reference.lacks_a_figure());
        references.sort_by(|a, b| b.coverage.total_cmp(&a.coverage));
        let mut best: Option<Weighed<'_>> = None;
        for reference in references.iter().take(MOST_REFERENCES) {
            let sentence = self.said.about(&reference.parts[0], reference, 1)[0];
            let sum =
                if reference.is_bare_stance() { self.stance(reference)? } else { self.statement(reference, sentence)? };
            if best.as_ref().is_none_or(|best| sum > best.sum) {
                best = Some(Weighed { sum, reference: reference.text, sentence: sentence.tokens.clone() });
            }
        }
        Ok(best.map(|Weighed { sum, reference, sentence }| {
            let verdict = if sum > 0.0 {
                exchange.citing(Verdict::pass, &format!("says {} in other words", quote(reference)), &sentence)
            } else {
                exchange.citing(Verdict::fail, &format!("does not say {}; the nearest is", quote(reference)), &sentence)
            };
            verdict.with_unsure(sum.abs() < CLOSE)
        }))
    }

    fn statement(&self, reference: &Reference<'_>, main: &Sentence) -> Result<f64, EntailmentError> {
        let Said { question, .. } = self.said;
        let parts = &reference.parts[..reference.parts.len().min(MOST_SENTENCES)];
        let mut pairs: Vec<Pair> = parts
            .iter()
            .map(|part| Pair::new(self.said.premise(part, reference), reference.hypothesis(part, self.said)))
            .collect();
        // A reply's sentence may hold other facts too, so it need not follow from this one.
        if self.purpose == Purpose::Answer {
            let whole = joined(&reference.parts.iter().take(MOST_SENTENCES + 1).collect::<Vec<_>>());
            let claim = if main.tokens.len() < 5 { format!("{question} {}", main.text) } else { main.text.clone() };
            pairs.push(Pair::new(format!("{question} {whole}"), claim));
        }
        let found = weigh(self.model, &pairs)?;
        let (forward, backward) = found.split_at(parts.len());
        let forward = forward.iter().map(|found| log_odds(found.entailment)).sum::<f64>() / parts.len() as f64;
        let backward = backward.first().map_or(forward - ONE_WAY, |found| log_odds(found.entailment));
        let is_withheld = matches!(reference.found, Found::Withheld(_, why) if why != Withheld::Unreadable);
        let by_model = FORWARD * forward + BACKWARD * backward;
        let by_words = COVERAGE * reference.coverage + OVERLAP * reference.overlap;
        Ok(PRIOR + by_model + by_words - if is_withheld { WITHHELD } else { 0.0 })
    }

    /// For a reply that says neither yes nor no in so many words.
    fn stance(&self, reference: &Reference<'_>) -> Result<f64, EntailmentError> {
        let Said { question, .. } = self.said;
        let yes = affirmation(question).unwrap_or_else(|| format!("{question} Yes."));
        let found = weigh(self.model, &[Pair::new(self.said.premise(&reference.parts[0], reference), yes)])?[0];
        let chance = if reference.stance == Some(Stance::Yes) { found.entailment } else { found.contradiction };
        Ok((FORWARD + BACKWARD) * log_odds(chance))
    }

    /// A failure for a reply that has the reference's words, and says otherwise.
    fn objection(&self, reference: &Reference<'_>) -> Result<Option<Verdict>, EntailmentError> {
        let Found::Stated { tokens, .. } = &reference.found else { return Ok(None) };
        let is_value = !reference.is_statement && !reference.figures.is_empty();
        if reference.is_bare_stance() {
            return Ok(None);
        }
        let said = self.said;
        let part = &reference.parts[0];
        let premise = said.premise(part, reference);
        let as_answer = |tokens: &Tokens| Pair::new(&premise, format!("{} {}.", said.question, said.written(tokens)));
        let rivals: Vec<&Tokens> = match &reference.figures[..] {
            [first, ..] if is_value && self.purpose == Purpose::Answer => {
                first.rivals.iter().filter(|rival| premise.contains(&said.written(rival))).take(MOST_RIVALS).collect()
            }
            _ => Vec::new(),
        };
        // The rules know more notations than the model, so it is asked about a value as the reply wrote it.
        let written = said.written(tokens);
        let is_qualified = reference.text.len() > written.len() && reference.text.contains(&written);
        let own = match is_value {
            true if !rivals.is_empty() => as_answer(tokens),
            true if !is_qualified => return Ok(None),
            _ => Pair::new(&premise, reference.hypothesis(part, said)),
        };
        let found = weigh(
            self.model,
            &[own].into_iter().chain(rivals.iter().map(|rival| as_answer(rival))).collect::<Vec<_>>(),
        )?;
        let outbids = |at: &usize| found[at + 1].entailment > found[0].entailment + OUTBID;
        let exchange = said.exchange;
        if let Some(at) = (0..rivals.len()).find(outbids) {
            let reason = format!("has {} for something else, and answers", quote(reference.text));
            return Ok(Some(
                exchange.citing(Verdict::fail, &reason, rivals[at]).with_unsure(found[0].contradiction < CONTRADICTED),
            ));
        }
        // A figure in a sentence is often the end of a calculation, whose steps the model takes for contradictions.
        let may_be_steps = reference.is_statement && said.sentences.len() > 5 && !reference.figures.is_empty();
        if found[0].contradiction < CONTRADICTED || may_be_steps {
            return Ok(None);
        }
        let reason = format!("has the words of {}, and says otherwise", quote(reference.text));
        let sentence = said.about(part, reference, 1)[0];
        Ok(Some(exchange.citing(Verdict::fail, &reason, &sentence.tokens).with_unsure(!reference.is_statement)))
    }
}
