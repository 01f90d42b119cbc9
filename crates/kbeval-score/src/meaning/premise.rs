//! Texts as sentences, and the choice of those that the model reads.

use foldhash::{HashMap, HashSet};

use crate::exchange::Exchange;
use crate::grammar::{Lexicon, List};
use crate::support::terms;
use crate::text::{Gap, Text, Tokens};

/// A longer sentence is read in parts.
const LONGEST_SENTENCE: usize = 80;

#[derive(Debug, Clone)]
pub(super) struct Sentence {
    pub(super) tokens: Tokens,
    /// As it was written, without Markdown and citation marks.
    pub(super) text: String,
    pub(super) terms: HashSet<String>,
}

impl Sentence {
    /// Some tokens of `text`, which is made from `source`.
    pub(super) fn of(source: &str, text: &Text, tokens: Tokens, lexicon: &Lexicon) -> Self {
        let span = text.span(tokens.clone());
        // Loosening drops a leading "The", so it is looked for in the source.
        let before = source[..span.start].trim_end_matches([' ', '*']);
        let last_word = before.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        let article = if last_word.eq_ignore_ascii_case("the") { "The " } else { "" };
        let end = if text.tokens[tokens.end - 1].asks { "?" } else { "." };
        Self {
            text: format!("{article}{}{end}", plain(&source[span])),
            terms: terms(text, tokens.clone(), lexicon).map(|(_, term)| term).collect(),
            tokens,
        }
    }
}

/// The sentences of `source`, which `text` is made from.
pub(super) fn sentences(source: &str, text: &Text, lexicon: &Lexicon) -> Vec<Sentence> {
    let mut found = Vec::new();
    for whole in text.split(0..text.len(), Gap::Sentence) {
        for start in whole.clone().step_by(LONGEST_SENTENCE) {
            found.push(Sentence::of(source, text, start..whole.end.min(start + LONGEST_SENTENCE), lexicon));
        }
    }
    found
}

/// A sentence in parts that each say something, divided at a semicolon or a conjunction, which is left out.
pub(super) fn clauses(text: &Text, sentence: Tokens, lexicon: &Lexicon) -> Vec<Tokens> {
    const SHORTEST: usize = 4;
    let mut clauses = Vec::new();
    let mut start = sentence.start;
    for at in sentence.clone() {
        let next = match lexicon.at(List::Conjunction, text, at) {
            Some(conjunction) => conjunction.end,
            None if text.gap(at) >= Gap::Dash => at,
            None => continue,
        };
        if at >= start + SHORTEST && next + SHORTEST <= sentence.end {
            clauses.push(start..at);
            start = next;
        }
    }
    clauses.push(start..sentence.end);
    clauses
}

/// A passage with each row of its Markdown tables as a sentence that names the columns; `None` if it has no table.
pub(super) fn with_rows_as_sentences(passage: &str) -> Option<String> {
    fn cells(line: &str) -> impl Iterator<Item = &str> {
        line.trim().trim_matches('|').split('|').map(str::trim)
    }
    let is_rule = |line: &str| line.contains('|') && line.contains("--") && line.chars().all(|c| "|-: ".contains(c));
    let lines: Vec<&str> = passage.lines().collect();
    if !lines.iter().any(|line| is_rule(line)) {
        return None;
    }
    let (mut written, mut header) = (Vec::new(), None);
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| !is_rule(line)) {
        match header {
            _ if lines.get(at + 1).is_some_and(|next| is_rule(next)) => header = Some(*line),
            Some(header) if line.contains('|') => {
                let named = cells(header).zip(cells(line)).map(|(column, cell)| format!("{column} {cell}"));
                written.push(named.collect::<Vec<_>>().join(", ") + ".");
            }
            _ => {
                header = None;
                written.push((*line).into());
            }
        }
    }
    Some(written.join("\n\n"))
}

/// A text on one line, without emphasis or citation marks, and with a table's bars as colons.
pub(super) fn plain(text: &str) -> String {
    static MARKUP: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"(?i)\s*\[\^?(doc|id: ?)?[0-9, ]+\^?\]|\*+|`|\]\([^)\s]*\)|[\[\]]").expect("a valid pattern")
    });
    let text = MARKUP.replace_all(text, "").replace(" |", ":");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The reply's sentences, less its questions and its offers of more help.
pub(super) fn statements(exchange: &Exchange<'_>) -> Vec<Sentence> {
    let mut found = sentences(exchange.body, &exchange.text, exchange.lexicon());
    found.retain(|Sentence { tokens, .. }| {
        let has_figure = tokens.clone().any(|at| exchange.text.is_number(at));
        has_figure || !(exchange.text.tokens[tokens.end - 1].asks || exchange.has(List::Offer, tokens))
    });
    found
}

/// What the user asks, without the instructions that may come with it.
pub(super) fn question(exchange: &Exchange<'_>) -> String {
    let all = sentences(&exchange.case.question, exchange.question(), exchange.lexicon());
    let asking = all.iter().find(|sentence| sentence.text.ends_with('?'));
    let is_short = exchange.question().len() <= 25;
    match asking.or(all.first()) {
        Some(sentence) if !is_short => sentence.text.clone(),
        _ if asking.is_some() => plain(&exchange.case.question),
        _ => format!("{}?", plain(&exchange.case.question).trim_end_matches(['.', '?'])),
    }
}

/// The sentences that hold most of `wanted`, in their own order and within `budget` tokens.
///
/// Every sentence is a candidate, so nothing is lost for coming late in a long text.
pub(super) fn select<'a>(
    sentences: &'a [Sentence],
    mut wanted: HashMap<&str, f64>,
    budget: usize,
) -> Vec<&'a Sentence> {
    /// A word that a chosen sentence has is still worth this share, since another sentence may say the opposite of it.
    const REPEATED: f64 = 0.4;
    if sentences.iter().map(|sentence| sentence.tokens.len()).sum::<usize>() <= budget {
        return sentences.iter().collect();
    }
    let mut chosen: Vec<usize> = Vec::new();
    let mut room = budget;
    loop {
        let mut best: Option<(usize, f64)> = None;
        for (at, sentence) in sentences.iter().enumerate().filter(|(at, _)| !chosen.contains(at)) {
            let mut weights: Vec<f64> =
                sentence.terms.iter().filter_map(|term| wanted.get(term.as_str()).copied()).collect();
            // In a fixed order, so that rounding cannot break a tie in two ways.
            weights.sort_by(f64::total_cmp);
            let gain = weights.iter().sum::<f64>() / (sentence.tokens.len() as f64 + 20.0).sqrt();
            let fits = sentence.tokens.len() <= room || chosen.is_empty();
            if fits && best.map_or(gain > 0.0 || chosen.is_empty(), |(_, most)| gain > most) {
                best = Some((at, gain));
            }
        }
        let Some((at, _)) = best else { break };
        chosen.push(at);
        room = room.saturating_sub(sentences[at].tokens.len());
        for term in &sentences[at].terms {
            if let Some(weight) = wanted.get_mut(term.as_str()) {
                *weight *= REPEATED;
            }
        }
    }
    chosen.sort_unstable();
    chosen.into_iter().map(|at| &sentences[at]).collect()
}

pub(super) fn joined(sentences: &[&Sentence]) -> String {
    sentences.iter().map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join(" ")
}
