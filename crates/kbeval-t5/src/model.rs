//! A loaded model.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use kbeval_model::internal::{Workers, first_line, read_config, read_tensors, read_tokenizer};
use kbeval_model::{Files, ModelError};
use serde::Serialize;
use tokenizers::Tokenizer;

use crate::fast::Fast;
use crate::generate::{self, Special, Tokenized};
use crate::native::Native;
use crate::session::Network;
use crate::weights::{Weights, accept_config};
use crate::{Decoding, Engine, Loader, Output, Precision, Prompt, T5Error, corrections, workers};

/// Exactly which model was loaded.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The hub name or folder.
    pub model: String,
    /// The hub commit from which every file came; `None` for a folder.
    pub commit: Option<String>,
    /// The SHA-256 of each file, by name.
    pub files: BTreeMap<String, String>,
}

/// Prompts in a batch. Run folders record it, so it is fixed.
pub(crate) const BATCH: usize = 34;

/// A T5 model in memory. A clone shares it.
#[derive(Clone)]
pub struct T5(pub(crate) Arc<Loaded>);

pub(crate) struct Loaded {
    network: Box<dyn Network>,
    tokenizer: Tokenizer,
    special: Special,
    provenance: Provenance,
    pub(crate) workers: Workers,
    pub(crate) precision: Precision,
    pub(crate) engine: Engine,
    pub(crate) max_input_tokens: usize,
}

impl fmt::Debug for T5 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("T5").field(&self.0.provenance).finish()
    }
}

impl Loader {
    /// Fetches the files where need be, and loads the model.
    pub fn load(&self) -> Result<T5, T5Error> {
        self.read().map(|loaded| T5(Arc::new(loaded))).map_err(T5Error::of_model)
    }

    fn read(&self) -> Result<Loaded, ModelError> {
        let mismatch = |error: candle_core::Error| {
            let advice = "its files do not belong to one encoder-decoder T5 model, so fetch them again";
            ModelError::unavailable(self.source.model(), format!("{}; {advice}", first_line(&error)))
        };
        let mut files = Files::open(&self.source)?;
        let json = read_config(&mut files, accept_config)?;
        let tokenizer = read_tokenizer(&mut files)?;
        let mut weights = Weights::new(json, read_tensors(&mut files)?).map_err(mismatch)?;
        corrections::apply(&mut weights).map_err(mismatch)?;
        let config = weights.config().map_err(mismatch)?;
        if tokenizer.get_vocab_size(true) > config.vocab_size {
            return Err(mismatch(candle_core::Error::msg("the tokenizer has more tokens than the model")));
        }
        let start = config.decoder_start_token_id.unwrap_or(config.pad_token_id);
        let kbeval_model::Provenance { model, commit, files, .. } = files.provenance().clone();
        Ok(Loaded {
            network: self.network(weights).map_err(mismatch)?,
            tokenizer,
            special: Special { start: start as u32, end: config.eos_token_id as u32 },
            provenance: Provenance { model, commit, files },
            workers: Workers::new(self.threads.unwrap_or_else(workers::default_count))?,
            precision: self.precision,
            engine: self.engine,
            max_input_tokens: self.max_input_tokens,
        })
    }

    fn network(&self, weights: Weights) -> candle_core::Result<Box<dyn Network>> {
        // Whatever runs, Candle's own model has to accept the weights.
        let reference = Native::float(&weights)?;
        if (self.engine, self.precision) == (Engine::Native, Precision::F32) {
            return Ok(Box::new(reference));
        }
        drop(reference);
        Ok(match self.engine {
            Engine::Native => Box::new(Native::quantized(weights)?),
            Engine::Batched => Box::new(Fast::new(weights, self.precision.of_kernels())?),
        })
    }
}

impl T5 {
    /// Loads a folder, a hub name or `NAME@REVISION` with the default settings.
    pub fn load(model: &str) -> Result<Self, T5Error> {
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

    /// The outputs of each prompt, in order. A prompt that is too long fails alone.
    ///
    /// The same prompts in the same order give the same outputs, with any number of threads.
    pub fn generate(&self, prompts: &[Prompt], decoding: &Decoding) -> Vec<Result<Vec<Output>, T5Error>> {
        let batches: Vec<&[Prompt]> = prompts.chunks(BATCH).collect();
        self.0.workers.map(&batches, |batch| self.0.batch(batch, decoding)).into_iter().flatten().collect()
    }
}

impl Loaded {
    /// The tokens of a text, without the end token.
    fn tokens(&self, text: &str) -> Result<Vec<u32>, T5Error> {
        let mut ids = self.tokenizer.encode_fast(text.trim(), false).map_err(T5Error::inference)?.get_ids().to_vec();
        // For trailing whitespace, visible or not, tokenizer.json emits a bare space token. SentencePiece does not.
        let space = self.tokenizer.token_to_id("▁");
        while ids.pop_if(|last| Some(*last) == space).is_some() {}
        Ok(ids)
    }

    fn tokenize<'a>(&self, prompt: &'a Prompt) -> Result<Tokenized<'a>, T5Error> {
        let mut ids = self.tokens(&prompt.text)?;
        ids.push(self.special.end);
        if ids.len() > self.max_input_tokens {
            return Err(T5Error::PromptTooLong { tokens: ids.len(), limit: self.max_input_tokens });
        }
        let continuation = |text: &String| match self.tokens(text)? {
            ids if ids.is_empty() => Err(T5Error::BadSetting("a choice or label is empty".into())),
            ids if ids.len() > self.max_input_tokens => {
                Err(T5Error::PromptTooLong { tokens: ids.len(), limit: self.max_input_tokens })
            }
            ids => Ok(ids),
        };
        let continuations =
            prompt.choices.iter().chain(&prompt.openings).map(continuation).collect::<Result<_, _>>()?;
        let openings =
            prompt.openings.iter().map(|label| self.tokens(&format!("{label}:"))).collect::<Result<_, _>>()?;
        Ok(Tokenized { prompt, ids, continuations, openings })
    }

    fn batch(&self, prompts: &[Prompt], decoding: &Decoding) -> Vec<Result<Vec<Output>, T5Error>> {
        let tokenized: Vec<_> =
            prompts.iter().map(|prompt| decoding.validate().and_then(|()| self.tokenize(prompt))).collect();
        let usable: Vec<&Tokenized<'_>> = tokenized.iter().flatten().collect();
        let session = self.network.start(&usable.iter().map(|prompt| &prompt.ids[..]).collect::<Vec<_>>());
        let outputs = session.and_then(|mut session| generate::run(&mut *session, &usable, decoding, self.special));
        let mut outputs = outputs.map(Vec::into_iter).map_err(T5Error::inference);
        let with_text = |output: Output| {
            Ok(Output { text: self.tokenizer.decode(&output.output_ids, true).map_err(T5Error::inference)?, ..output })
        };
        let result = |tokenized: &Result<Tokenized<'_>, T5Error>| match (tokenized, &mut outputs) {
            (Err(error), _) => Err(error.clone()),
            (_, Err(error)) => Err(error.clone()),
            (Ok(_), Ok(outputs)) => outputs.next().into_iter().flatten().map(with_text).collect(),
        };
        tokenized.iter().map(result).collect()
    }
}
