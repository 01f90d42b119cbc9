//! A loaded model.

use std::fmt;
use std::sync::Arc;

use kbeval_model::internal::{
    Workers, cores, first_line, kernels_name, log_sum_exp, read_config, read_tensors, read_tokenizer,
};
use kbeval_model::{Files, ModelError, Precision, Provenance};
use kbeval_score::{Entailment, EntailmentError, EntailmentModel, Pair};
use serde_json::{Value, json};
use tokenizers::Tokenizer;

use crate::Loader;
use crate::config::{Config, Labels};
use crate::network::Network;

/// Tokens in a batch: enough to share the reading of the weights, and few enough to stay in the cache.
const BATCH_TOKENS: usize = 400;

/// A DeBERTa-v3 entailment model in memory. A clone shares it.
#[derive(Clone)]
pub struct Deberta(Arc<Loaded>);

struct Loaded {
    network: Network,
    tokenizer: Tokenizer,
    labels: Labels,
    max_tokens: usize,
    precision: Precision,
    provenance: Provenance,
    workers: Workers,
}

impl fmt::Debug for Deberta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Deberta").field(&self.0.provenance).finish()
    }
}

impl Loader {
    /// Fetches the files where need be, and loads the model.
    pub fn load(&self) -> Result<Deberta, ModelError> {
        let mut files = Files::open(&self.source)?;
        let (config, labels) = read_config(&mut files, Config::parse)?;
        let tokenizer = read_tokenizer(&mut files)?;
        let workers = Workers::new(self.threads.unwrap_or_else(cores))?;
        let network = Network::new(read_tensors(&mut files)?, &config, self.precision, &workers).map_err(|error| {
            let cause =
                format!("{}; its files do not belong to one DeBERTa model, so fetch them again", first_line(&error));
            ModelError::unavailable(self.source.model(), cause)
        })?;
        Ok(Deberta(Arc::new(Loaded {
            network,
            tokenizer,
            labels,
            max_tokens: config.max_position_embeddings,
            precision: self.precision,
            provenance: files.provenance().clone(),
            workers,
        })))
    }
}

impl Deberta {
    /// The model that the contract `meaning` uses unless it names another. It is for English, under the MIT licence.
    pub const DEFAULT: &str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli@6f5cf0a2b59cabb106aca4c287eed12e357e90eb";

    /// Loads a folder, a hub name or `NAME@REVISION` with the default settings.
    pub fn load(model: &str) -> Result<Self, ModelError> {
        Self::loader(model).load()
    }

    /// Settings for loading a folder, a hub name or `NAME@REVISION`.
    pub fn loader(model: &str) -> Loader {
        Loader::new(model)
    }

    /// The commit and file hashes of what was loaded.
    pub fn provenance(&self) -> &Provenance {
        &self.0.provenance
    }
}

/// The tokens of one pair, or of one window of it.
struct Sequence {
    pair: usize,
    tokens: Vec<u32>,
}

impl Loaded {
    /// The pair's tokens: whole where they fit, and otherwise in overlapping windows of the premise.
    fn windows(&self, pair: &Pair) -> Result<Vec<Vec<u32>>, EntailmentError> {
        let texts = (pair.premise.as_str(), pair.hypothesis.as_str());
        let encoding = self.tokenizer.encode_fast(texts, true).map_err(EntailmentError::new)?;
        let tokens = encoding.get_ids();
        if tokens.len() <= self.max_tokens {
            return Ok(vec![tokens.to_vec()]);
        }
        // The tokens are a start mark, the premise, and a tail of separators and the hypothesis.
        let premise_length = self.tokenizer.encode_fast(texts.0, false).map_err(EntailmentError::new)?.len();
        let (start, rest) = tokens.split_at(1);
        let (premise, tail) = rest.split_at(premise_length.min(rest.len()));
        let room = self.max_tokens.saturating_sub(start.len() + tail.len());
        if room < self.max_tokens / 8 {
            let most = self.max_tokens - self.max_tokens / 8;
            return Err(EntailmentError::new(format!(
                "a statement has {} tokens, and the model reads {most}",
                tail.len()
            )));
        }
        let last_start = premise.len() - room;
        let starts = (0..last_start).step_by(room - room / 4).chain([last_start]);
        Ok(starts.map(|first| [start, &premise[first..first + room], tail].concat()).collect())
    }

    /// The mean state of a text's tokens. A long text is read in pieces, each with the marks for start and end.
    fn mean_state(&self, text: &str) -> Result<Vec<f32>, EntailmentError> {
        let encoding = self.tokenizer.encode_fast(text, true).map_err(EntailmentError::new)?;
        let pieces: Vec<Vec<u32>> = match encoding.get_ids() {
            [start, words @ .., end] if words.len() + 2 > self.max_tokens => {
                words.chunks(self.max_tokens - 2).map(|piece| [&[*start], piece, &[*end]].concat()).collect()
            }
            whole => vec![whole.to_vec()],
        };
        let count = pieces.iter().map(Vec::len).sum::<usize>() as f32;
        let mut mean = Vec::new();
        for sum in self.workers.map(&pieces, |piece| self.network.summed_states(piece)) {
            let sum = sum.map_err(|error| EntailmentError::new(first_line(&error)))?;
            mean.resize(sum.len(), 0.0);
            mean.iter_mut().zip(sum).for_each(|(mean, sum)| *mean += sum / count);
        }
        Ok(mean)
    }

    fn probabilities(&self, batch: &[Sequence]) -> Result<Vec<Entailment>, EntailmentError> {
        let tokens: Vec<&[u32]> = batch.iter().map(|sequence| &sequence.tokens[..]).collect();
        let logits = self.network.logits(&tokens).map_err(|error| EntailmentError::new(first_line(&error)))?;
        let mut found = Vec::new();
        for logits in logits {
            let offset = log_sum_exp(&logits);
            if logits.len() != 3 || !offset.is_finite() {
                return Err(EntailmentError::new(
                    "the model's output is not three numbers; its weights may be damaged",
                ));
            }
            let chance = |label: usize| f64::from(logits[label] - offset).exp();
            let Labels { entailment, neutral, contradiction } = self.labels;
            found.push(Entailment::new(chance(entailment), chance(neutral), chance(contradiction)));
        }
        Ok(found)
    }
}

/// Sequences in order of length, in runs of about [`BATCH_TOKENS`].
fn batches(mut sequences: Vec<Sequence>) -> Vec<Vec<Sequence>> {
    sequences.sort_by_key(|sequence| std::cmp::Reverse(sequence.tokens.len()));
    let mut batches = Vec::new();
    let (mut batch, mut tokens) = (Vec::new(), 0);
    for sequence in sequences {
        tokens += sequence.tokens.len();
        batch.push(sequence);
        if tokens >= BATCH_TOKENS {
            batches.push(std::mem::take(&mut batch));
            tokens = 0;
        }
    }
    if !batch.is_empty() {
        batches.push(batch);
    }
    batches
}

impl EntailmentModel for Deberta {
    /// A premise that is too long for the model is read in windows, and the window that is least neutral counts.
    fn weigh(&self, pairs: &[Pair]) -> Result<Vec<Entailment>, EntailmentError> {
        let mut sequences = Vec::new();
        for (index, pair) in pairs.iter().enumerate() {
            sequences.extend(self.0.windows(pair)?.into_iter().map(|tokens| Sequence { pair: index, tokens }));
        }
        let batches = batches(sequences);
        let mut found = vec![Entailment::new(0.0, 1.0, 0.0); pairs.len()];
        for (batch, results) in batches.iter().zip(self.0.workers.map(&batches, |batch| self.0.probabilities(batch))) {
            for (sequence, result) in batch.iter().zip(results?) {
                if result.neutral <= found[sequence.pair].neutral {
                    found[sequence.pair] = result;
                }
            }
        }
        Ok(found)
    }

    fn describe(&self) -> Value {
        let Loaded { provenance, precision, .. } = &*self.0;
        json!({
            "model": provenance.model, "commit": provenance.commit, "files": provenance.files,
            "precision": precision, "kernels": kernels_name(*precision),
        })
    }

    /// The mean of the tokens' states, two thirds of the way through the layers.
    fn encode(&self, weights_sha256: &str, text: &str) -> Result<Option<Vec<f32>>, EntailmentError> {
        let is_that_model = self.0.provenance.files.values().any(|hash| hash == weights_sha256);
        is_that_model.then(|| self.0.mean_state(text)).transpose()
    }

    fn concurrency(&self) -> usize {
        self.0.workers.count()
    }
}
