//! Stepping one batch of prompts to their outputs.

use std::collections::HashMap;

use candle_core::Result;
use kbeval_model::internal::{Values, log_sum_exp};
use serde::Serialize;

use crate::Decoding;
use crate::sampling::{Nucleus, Stream};
use crate::session::{Row, Session};

/// A prompt, and the outputs wanted from it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Prompt {
    pub(crate) text: String,
    pub(crate) name: String,
    pub(crate) seeds: Vec<u64>,
    pub(crate) choices: Vec<String>,
    pub(crate) openings: Vec<String>,
}

impl Prompt {
    /// A prompt with one output, from seed 0.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), name: String::new(), seeds: vec![0], choices: Vec::new(), openings: Vec::new() }
    }

    /// One output for each seed. Its random stream derives from the seed and `name`, such as a case's id.
    pub fn samples(mut self, name: impl Into<String>, seeds: impl IntoIterator<Item = u64>) -> Self {
        (self.name, self.seeds) = (name.into(), seeds.into_iter().collect());
        self
    }

    /// Also reports the log-probability that the output begins with each of these continuations.
    pub fn choices(mut self, choices: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.choices = choices.into_iter().map(Into::into).collect();
        self
    }

    /// Makes each output begin with one of these labels and a colon. The label is drawn as a token would be, from
    /// the labels' log-probabilities, and the rest is generated as usual.
    pub fn labels(mut self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.openings = labels.into_iter().map(Into::into).collect();
        self
    }
}

/// One generated text.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Output {
    /// The prompt's tokens.
    pub input_ids: Vec<u32>,
    /// The generated tokens, the end token included.
    pub output_ids: Vec<u32>,
    /// The model's log-probability of each, before temperature.
    pub logprobs: Vec<f32>,
    /// The tokens decoded, without special tokens and without cleaning up spaces.
    pub text: String,
    /// Whether the model ended it, rather than the token limit.
    pub ended: bool,
    /// The log-probability of each of the prompt's [`choices`](Prompt::choices).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choice_logprobs: Vec<f64>,
}

/// A prompt in tokens.
pub(crate) struct Tokenized<'a> {
    pub(crate) prompt: &'a Prompt,
    pub(crate) ids: Vec<u32>,
    /// The choices, then the labels.
    pub(crate) continuations: Vec<Vec<u32>>,
    /// Each label with its colon.
    pub(crate) openings: Vec<Vec<u32>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Special {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

struct Sequence<'a> {
    /// Its row in the last step, or its prompt before the first.
    row: usize,
    forced: &'a [u32],
    /// `None` when it is only scored, and ends with its forced tokens.
    stream: Option<Stream>,
    output: Output,
}

/// The outputs of each prompt, without their text.
pub(crate) fn run(
    session: &mut dyn Session,
    prompts: &[&Tokenized<'_>],
    decoding: &Decoding,
    special: Special,
) -> Result<Vec<Vec<Output>>> {
    let scored = prompts.iter().enumerate().flat_map(|(row, prompt)| {
        prompt.continuations.iter().map(move |forced| Sequence { row, forced, stream: None, output: Output::default() })
    });
    let total = |output: Output| output.logprobs.iter().copied().map(f64::from).sum::<f64>();
    let mut totals = advance(session, scored.collect(), decoding, special)?.map(total);
    let mut sequences = Vec::new();
    for (row, Tokenized { prompt, ids, openings, .. }) in prompts.iter().enumerate() {
        let choice_logprobs: Vec<f64> = totals.by_ref().take(prompt.choices.len()).collect();
        let labels: Vec<f32> = totals.by_ref().take(openings.len()).map(|total| total as f32).collect();
        for seed in &prompt.seeds {
            let mut stream = Stream::new(*seed, &prompt.name);
            let forced = if labels.is_empty() {
                &[][..]
            } else {
                &openings[Nucleus::new(&labels, decoding).draw(&mut stream) as usize]
            };
            let output =
                Output { input_ids: ids.clone(), choice_logprobs: choice_logprobs.clone(), ..Output::default() };
            sequences.push(Sequence { row, forced, stream: Some(stream), output });
        }
    }
    let mut outputs = advance(session, sequences, decoding, special)?;
    Ok(prompts.iter().map(|tokenized| outputs.by_ref().take(tokenized.prompt.seeds.len()).collect()).collect())
}

/// Steps sequences until all have ended. Those with the same prompt and tokens so far share a row.
fn advance(
    session: &mut dyn Session,
    mut sequences: Vec<Sequence<'_>>,
    decoding: &Decoding,
    special: Special,
) -> Result<impl Iterator<Item = Output> + use<>> {
    for step in 0.. {
        let goes_on = |sequence: &&mut Sequence<'_>| match sequence.stream {
            Some(_) => !sequence.output.ended && step < decoding.max_new_tokens,
            None => step < sequence.forced.len(),
        };
        let mut active: Vec<_> = sequences.iter_mut().filter(goes_on).collect();
        if active.is_empty() {
            break;
        }
        let (mut rows, mut shared) = (Vec::new(), HashMap::new());
        for sequence in &mut active {
            let row = Row {
                parent: sequence.row,
                token: sequence.output.output_ids.last().copied().unwrap_or(special.start),
            };
            sequence.row = *shared.entry(row).or_insert_with(|| {
                rows.push(row);
                rows.len() - 1
            });
        }
        let logits = session.step(&rows, step == 0)?;
        let logits = Values::of(&logits)?;
        let logits: Vec<&[f32]> = logits.chunks(logits.len() / rows.len()).collect();
        let offsets: Vec<f32> = logits.iter().map(|row| log_sum_exp(row)).collect();
        if offsets.iter().any(|offset| !offset.is_finite()) {
            candle_core::bail!("the model's output is not a number; its weights may be damaged");
        }
        let mut nuclei: Vec<Option<Nucleus>> = rows.iter().map(|_| None).collect();
        for Sequence { row, forced, stream, output } in active {
            let token = match (forced.get(step), stream) {
                (None, Some(stream)) => {
                    nuclei[*row].get_or_insert_with(|| Nucleus::new(logits[*row], decoding)).draw(stream)
                }
                (token, _) => token.copied().unwrap_or(special.end),
            };
            output.output_ids.push(token);
            output.logprobs.push(logits[*row][token as usize] - offsets[*row]);
            output.ended = token == special.end;
        }
    }
    Ok(sequences.into_iter().map(|sequence| sequence.output).collect::<Vec<_>>().into_iter())
}
