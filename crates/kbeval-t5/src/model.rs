//! A loaded model.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use tokenizers::Tokenizer;

use crate::error::first_line;
use crate::files::Files;
use crate::generate::{self, Special, Tokenized};
use crate::network::Network;
use crate::weights::{Weights, read_config};
use crate::workers::Workers;
use crate::{Decoding, Engine, Loader, Output, Precision, Prompt, Provenance, T5Error, corrections};

/// Prompts in a batch. The shape of a batch changes rounding, so this is fixed, whatever the number of threads.
pub(crate) const BATCH: usize = 34;

/// A T5 model in memory. A clone shares it.
#[derive(Clone)]
pub struct T5(pub(crate) Arc<Loaded>);

pub(crate) struct Loaded {
    network: Network,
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
        let mut files = Files::open(self)?;
        let json = read_config(&mut files)?;
        let tokenizer = files.read("tokenizer.json", |bytes, path| {
            let mut tokenizer = Tokenizer::from_bytes(bytes).map_err(|error| T5Error::damaged(path, error))?;
            tokenizer.with_padding(None).with_truncation(None).map_err(|error| T5Error::damaged(path, error))?;
            Ok(tokenizer)
        })?;
        let mut weights = Weights::read(&mut files, json)?;
        let mismatch = |error: candle_core::Error| {
            let cause = format!(
                "{}; its files do not belong to one encoder-decoder T5 model, so fetch them again",
                first_line(&error)
            );
            T5Error::unavailable(&self.model, cause)
        };
        corrections::apply(&mut weights).map_err(mismatch)?;
        let config = weights.config().map_err(mismatch)?;
        if tokenizer.get_vocab_size(true) > config.vocab_size {
            return Err(mismatch(candle_core::Error::msg("the tokenizer has more tokens than the model")));
        }
        let start = config.decoder_start_token_id.unwrap_or(config.pad_token_id);
        Ok(T5(Arc::new(Loaded {
            network: Network::new(weights, self.precision, self.engine).map_err(mismatch)?,
            tokenizer,
            special: Special { start: start as u32, end: config.eos_token_id as u32 },
            provenance: files.provenance,
            workers: Workers::new(self.threads)?,
            precision: self.precision,
            engine: self.engine,
            max_input_tokens: self.max_input_tokens,
        })))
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
        let mut results = vec![Ok(Vec::new()); prompts.len()];
        let queue = Mutex::new(prompts.chunks(BATCH).zip(results.chunks_mut(BATCH)));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            while let Some((prompts, results)) = next() {
                self.0.workers.run(|| self.0.batch(prompts, decoding, results));
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..self.0.workers.count().min(prompts.len().div_ceil(BATCH)) {
                scope.spawn(work);
            }
            work();
        });
        results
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

    fn batch(&self, prompts: &[Prompt], decoding: &Decoding, results: &mut [Result<Vec<Output>, T5Error>]) {
        let tokenized: Vec<_> =
            prompts.iter().map(|prompt| decoding.validate().and_then(|()| self.tokenize(prompt))).collect();
        let usable: Vec<&Tokenized<'_>> = tokenized.iter().flatten().collect();
        let session = self.network.start(&usable.iter().map(|prompt| &prompt.ids[..]).collect::<Vec<_>>());
        let outputs = session.and_then(|mut session| generate::run(&mut *session, &usable, decoding, self.special));
        let mut outputs = outputs.map(Vec::into_iter).map_err(T5Error::inference);
        let with_text = |output: Output| {
            Ok(Output { text: self.tokenizer.decode(&output.output_ids, true).map_err(T5Error::inference)?, ..output })
        };
        for (tokenized, result) in tokenized.iter().zip(results) {
            *result = match (tokenized, &mut outputs) {
                (Err(error), _) => Err(error.clone()),
                (_, Err(error)) => Err(error.clone()),
                (Ok(_), Ok(outputs)) => outputs.next().into_iter().flatten().map(with_text).collect(),
            };
        }
    }
}
