//! The record of an entailment model's results.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use kbeval_score::{Entailment, EntailmentError, EntailmentModel, Pair};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Cache;
use crate::error::Result;
use crate::hashing::hash_lines;
use crate::journal::{self, Journal};
use crate::names::ENTAILMENTS;

/// One line of `entailments.ndjson`.
#[derive(Serialize, Deserialize)]
struct Record {
    /// A hash of the model and the pair.
    key: String,
    premise: String,
    hypothesis: String,
    #[serde(flatten)]
    result: Entailment,
}

struct Log {
    journal: Journal,
    results: HashMap<String, Entailment>,
}

/// An entailment model that computes nothing twice.
#[must_use]
pub struct SavedEntailments<M> {
    model: M,
    /// A hash of its description.
    identity: String,
    folder: Option<PathBuf>,
    log: Mutex<Option<Log>>,
    cache: Option<Cache>,
}

impl<M> std::fmt::Debug for SavedEntailments<M> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SavedEntailments")
            .field("folder", &self.folder)
            .field("cache", &self.cache)
            .finish_non_exhaustive()
    }
}

impl<M: EntailmentModel> SavedEntailments<M> {
    /// Wraps `model`. So far it saves nothing.
    pub fn new(model: M) -> Self {
        Self { identity: hash_lines(&[model.describe()]), model, folder: None, log: Mutex::new(None), cache: None }
    }

    /// Keeps the results in the folder of the run that it scores. The file is first opened at the first call.
    pub fn in_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Shares the results with other runs.
    pub fn cache(self, cache: Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    fn with_log<T: Default>(&self, act: impl FnOnce(&mut Log) -> Result<T>) -> std::result::Result<T, EntailmentError> {
        let Some(folder) = &self.folder else { return Ok(T::default()) };
        let open = || {
            let path = folder.join(ENTAILMENTS);
            let journal = Journal::open(&path)?;
            let records =
                journal::read::<Record>(&path)?.map(|line| line.map(|line| (line.value.key, line.value.result)));
            Ok::<_, crate::RunError>(Log { journal, results: records.collect::<Result<_>>()? })
        };
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        let log = match &mut *log {
            Some(log) => log,
            unopened => unopened.insert(open().map_err(EntailmentError::new)?),
        };
        act(log).map_err(EntailmentError::new)
    }

    fn record(&self, key: &str, pair: &Pair, result: Entailment) -> std::result::Result<(), EntailmentError> {
        self.with_log(|log| {
            if log.results.insert(key.into(), result).is_some() {
                return Ok(());
            }
            let (premise, hypothesis) = (pair.premise.clone(), pair.hypothesis.clone());
            log.journal.append(&Record { key: key.into(), premise, hypothesis, result })
        })
    }
}

impl<M: EntailmentModel> EntailmentModel for SavedEntailments<M> {
    fn weigh(&self, pairs: &[Pair]) -> std::result::Result<Vec<Entailment>, EntailmentError> {
        let keys: Vec<String> =
            pairs.iter().map(|pair| hash_lines(&[&self.identity, &pair.premise, &pair.hypothesis])).collect();
        let mut known = Vec::new();
        for key in &keys {
            let logged = self.with_log(|log| Ok(log.results.get(key).copied()))?;
            known.push(logged.or_else(|| self.cache.as_ref()?.get(key)));
        }
        let new: Vec<Pair> =
            pairs.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|(pair, _)| pair.clone()).collect();
        let mut computed = if new.is_empty() { Vec::new() } else { self.model.weigh(&new)? }.into_iter();
        let mut results = Vec::new();
        for ((key, pair), known) in keys.iter().zip(pairs).zip(known) {
            let result =
                known.or_else(|| computed.next()).ok_or_else(|| EntailmentError::new("it gave too few results"))?;
            if ![result.entailment, result.neutral, result.contradiction].iter().all(|chance| chance.is_finite()) {
                return Err(EntailmentError::new("its result is not a number"));
            }
            if let (None, Some(cache)) = (known, &self.cache) {
                cache.put(key, &result);
            }
            self.record(key, pair, result)?;
            results.push(result);
        }
        Ok(results)
    }

    fn describe(&self) -> Value {
        self.model.describe()
    }

    fn concurrency(&self) -> usize {
        self.model.concurrency()
    }

    /// Vectors are too large for the run's record, and are only cached.
    fn encode(&self, weights_sha256: &str, text: &str) -> std::result::Result<Option<Vec<f32>>, EntailmentError> {
        let Some(cache) = &self.cache else { return self.model.encode(weights_sha256, text) };
        let key = hash_lines(&[&self.identity, "vector", weights_sha256, text]);
        if let Some(vector) = cache.get(&key) {
            return Ok(Some(vector));
        }
        let vector = self.model.encode(weights_sha256, text)?;
        vector.iter().for_each(|vector| cache.put(&key, vector));
        Ok(vector)
    }

    fn halted(&self) -> Option<String> {
        self.model.halted()
    }
}
