//! One reference beside a reply: what the words alone say, and what the model is asked.

use foldhash::{HashMap, HashSet};

use super::answers::SHORT_REFERENCE;
use super::premise::{self, Sentence, joined, select, sentences};
use crate::exchange::Exchange;
use crate::stated::{Found, Stance, is_sentence};
use crate::support::terms;
use crate::text::{Text, Tokens};
use crate::value::{Value, has_other_address, values};

/// Tokens of the reply that the model reads for one sentence of a reference.
const PREMISE_BUDGET: usize = 80;
/// The words and figures of a long reference.
const LONG: f64 = 40.0;
const USUAL_OVERLAP: f64 = 0.6;

/// What a reply says, read once for all references.
pub(super) struct Said<'a, 'e> {
    pub(super) exchange: &'a Exchange<'e>,
    pub(super) sentences: Vec<Sentence>,
    pub(super) question: String,
    pub(super) asked: HashSet<String>,
    figures: Vec<Value>,
    asked_figures: Vec<Value>,
}

impl<'a, 'e> Said<'a, 'e> {
    pub(super) fn new(exchange: &'a Exchange<'e>) -> Self {
        let (question, lexicon) = (exchange.question(), exchange.lexicon());
        Self {
            exchange,
            sentences: premise::statements(exchange),
            question: premise::question(exchange),
            asked: terms(question, 0..question.len(), lexicon).map(|(_, term)| term).collect(),
            figures: values(&exchange.text, lexicon),
            asked_figures: values(question, lexicon),
        }
    }

    /// The sentences that say most about `part` of a reference, within `budget` tokens.
    pub(super) fn about(&self, part: &Sentence, reference: &Reference<'_>, budget: usize) -> Vec<&Sentence> {
        let text = &self.exchange.text;
        let mut wanted: HashMap<&str, f64> = self.asked.iter().map(|term| (term.as_str(), 0.3)).collect();
        wanted.extend(part.terms.iter().map(|term| (term.as_str(), if self.asked.contains(term) { 0.5 } else { 1.0 })));
        if let Found::Stated { tokens, .. } = &reference.found {
            wanted.extend(tokens.clone().filter(|at| text.is_number(*at)).map(|at| (text.key(at), 2.0)));
        }
        select(&self.sentences, wanted, budget)
    }

    /// The sentence that says most about the start of a reference.
    pub(super) fn main_sentence(&self, reference: &Reference<'_>) -> &Sentence {
        self.about(&reference.parts[0], reference, 1)[0]
    }

    /// The question, and what the reply says about `part`.
    pub(super) fn premise(&self, part: &Sentence, reference: &Reference<'_>) -> String {
        format!("{} {}", self.question, joined(&self.about(part, reference, PREMISE_BUDGET)))
    }

    /// Some tokens of the reply, as it wrote them.
    pub(super) fn written(&self, tokens: &Tokens) -> String {
        premise::plain(&self.exchange.reply.text[self.exchange.span(tokens)])
    }
}

/// A figure of a reference that the question does not give.
pub(super) struct Figure {
    pub(super) value: Value,
    /// Where the reply has it.
    pub(super) stated: Option<Tokens>,
    /// The reply's other figures of the same kind.
    pub(super) rivals: Vec<Tokens>,
}

pub(super) struct Reference<'a> {
    pub(super) text: &'a str,
    pub(super) phrase: Text,
    pub(super) found: Found,
    pub(super) stance: Option<Stance>,
    pub(super) is_statement: bool,
    pub(super) figures: Vec<Figure>,
    /// Its sentences, without a leading yes or no.
    pub(super) parts: Vec<Sentence>,
    /// The share of its words and figures that the reply has, apart from those in the question.
    pub(super) coverage: f64,
    /// How far the words that both share, as a share of each, exceed the usual. It counts in full for a long reference.
    pub(super) overlap: f64,
}

impl<'a> Reference<'a> {
    pub(super) fn new(text: &'a str, said: &Said<'_, '_>) -> Self {
        let (exchange, lexicon) = (said.exchange, said.exchange.lexicon());
        let phrase = exchange.normalizer.prepare(text);
        let stance = Stance::of_reference(&phrase);
        let mut parts = sentences(text, &phrase, lexicon);
        if stance.is_some() && parts.len() > 1 && parts[0].tokens.len() == 1 {
            parts.remove(0);
        }
        let figures = figures(&phrase, said);
        parts.iter_mut().for_each(|part| respell(part, text, &phrase, &figures, said));
        let words = terms(&phrase, 0..phrase.len(), lexicon).filter(|(at, _)| !phrase.is_number(*at));
        let words: HashSet<String> = words.map(|(_, term)| term).filter(|term| !said.asked.contains(term)).collect();
        let held_words =
            words.iter().filter(|word| said.sentences.iter().any(|sentence| sentence.terms.contains(*word))).count();
        let held = held_words + figures.iter().filter(|figure| figure.stated.is_some()).count();
        let all = words.len() + figures.len();
        let coverage = if all == 0 { 1.0 } else { held as f64 / all as f64 };
        let spoken: HashSet<&String> = said
            .sentences
            .iter()
            .flat_map(|sentence| &sentence.terms)
            .filter(|term| !said.asked.contains(*term))
            .collect();
        let precision = held_words as f64 / spoken.len().max(1) as f64;
        let overlap = (coverage + precision - USUAL_OVERLAP) * (all as f64 / LONG).min(1.0);
        Self {
            text,
            found: exchange.find(text),
            stance,
            is_statement: is_sentence(text, &phrase, lexicon),
            figures,
            parts,
            coverage,
            overlap,
            phrase,
        }
    }

    pub(super) fn is_bare_stance(&self) -> bool {
        self.stance.is_some() && self.phrase.len() == 1
    }

    pub(super) fn is_stated(&self) -> bool {
        matches!(self.found, Found::Stated { .. })
    }

    /// The yes or no that it begins with, and the one that the reply gives.
    fn stances(&self, said: &Said<'_, '_>) -> Option<(Stance, Stance)> {
        let exchange = said.exchange;
        let in_its_language = || exchange.finder(&self.phrase).spoken_stance().filter(|(_, place)| place.start == 0);
        let own = if exchange.is_foreign() { in_its_language().map(|(stance, _)| stance) } else { self.stance };
        Some((own?, exchange.finder(&exchange.text).spoken_stance()?.0))
    }

    pub(super) fn has_stance_of(&self, said: &Said<'_, '_>) -> bool {
        self.stances(said).is_some_and(|(own, spoken)| own == spoken)
    }

    /// Whether the rules for values have failed it, which no model may undo.
    pub(super) fn is_failed_by_rule(&self, said: &Said<'_, '_>) -> bool {
        let is_opposed = self.stances(said).is_some_and(|(own, spoken)| own != spoken);
        let lacks_a_figure = said.exchange.has_readable_figures() && self.lacks_a_figure();
        is_opposed || lacks_a_figure || has_other_address(said.exchange.body, self.text)
    }

    /// A value needs its figures. A sentence may leave one out, but may not put another in its place.
    fn lacks_a_figure(&self) -> bool {
        let mut missing = self.figures.iter().filter(|figure| figure.stated.is_none());
        match (self.is_statement, self.parts.len()) {
            (false, _) => missing.next().is_some(),
            (true, 1) => missing.any(|figure| !figure.rivals.is_empty()),
            (true, _) => false,
        }
    }

    /// The clauses of a short reference's sentences, where those have several, so that each is weighed by itself.
    pub(super) fn clauses(&self, said: &Said<'_, '_>) -> Vec<Sentence> {
        const MOST_CLAUSES: usize = 3;
        let lexicon = said.exchange.lexicon();
        let mut clauses = Vec::new();
        if self.phrase.len() > SHORT_REFERENCE || !self.is_statement {
            return clauses;
        }
        for sentence in &self.parts {
            let own = premise::clauses(&self.phrase, sentence.tokens.clone(), lexicon);
            if own.len() > 1 {
                clauses.extend(own.into_iter().map(|tokens| Sentence::of(self.text, &self.phrase, tokens, lexicon)));
            }
        }
        clauses.truncate(MOST_CLAUSES);
        clauses.iter_mut().for_each(|clause| respell(clause, self.text, &self.phrase, &self.figures, said));
        clauses
    }

    /// One of its sentences as something that can be true. A name or a value needs the question for that.
    pub(super) fn hypothesis(&self, part: &Sentence, said: &Said<'_, '_>) -> String {
        if self.is_statement { part.text.clone() } else { format!("{} {}", said.question, part.text) }
    }
}

/// Writes the figures in a part of a reference as the reply writes them. The rules know more notations than the model.
fn respell(part: &mut Sentence, reference: &str, phrase: &Text, figures: &[Figure], said: &Said<'_, '_>) {
    let mut from = 0;
    for figure in figures.iter().filter(|figure| part.tokens.contains(&figure.value.tokens.start)) {
        let own = premise::plain(&reference[phrase.span(figure.value.tokens.clone())]);
        let Some(start) = part.text[from..].find(&own).map(|at| from + at) else { continue };
        let written = figure.stated.as_ref().map_or(own.clone(), |stated| said.written(stated));
        part.text.replace_range(start..start + own.len(), &written);
        from = start + written.len();
    }
}

fn figures(phrase: &Text, said: &Said<'_, '_>) -> Vec<Figure> {
    let exchange = said.exchange;
    let leeway = exchange.finder(&exchange.text).leeway(phrase);
    let mut wanted = values(phrase, exchange.lexicon());
    wanted.retain(|value| !said.asked_figures.iter().any(|asked| value.is_met_by(asked, &leeway)));
    let is_expected =
        |given: &Value| wanted.iter().chain(&said.asked_figures).any(|value| value.is_met_by(given, &leeway));
    let others: Vec<&Value> = said.figures.iter().filter(|given| !is_expected(given)).collect();
    let figure = |value: &Value| Figure {
        value: value.clone(),
        stated: said.figures.iter().find(|given| value.is_met_by(given, &leeway)).map(|given| given.tokens.clone()),
        rivals: others.iter().filter(|other| value.is_like(other)).map(|other| other.tokens.clone()).collect(),
    };
    wanted.iter().map(figure).collect()
}
