//! Judges' calls, saved so that none is paid for twice.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use kbeval_case::{Reply, Request, SavedReply};
use kbeval_run::{Judgement, JudgementLog};
use sha2::{Digest, Sha256};

/// The record of calls in one folder. All the judges of a run must share one; a clone does.
#[derive(Debug, Clone)]
pub struct SavedCalls(Arc<(PathBuf, Mutex<Option<Open>>)>);

#[derive(Debug)]
struct Open {
    log: JudgementLog,
    replies: HashMap<String, Reply>,
}

impl SavedCalls {
    /// Calls kept in `judgements.ndjson` in `folder`, which is the run's own. It is first opened at the first call.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self(Arc::new((folder.into(), Mutex::new(None))))
    }

    fn with<T>(&self, act: impl FnOnce(&mut Open) -> Result<T, String>) -> Result<T, String> {
        let (folder, open) = &*self.0;
        let mut open = open.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(open) = &mut *open {
            return act(open);
        }
        std::fs::create_dir_all(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
        let (log, earlier) = JudgementLog::open(folder).map_err(|error| error.to_string())?;
        // Where parallel calls had one key, the first counts. A failed call is made again.
        let replies = earlier
            .into_iter()
            .rev()
            .filter_map(|judgement| Some((judgement.key, judgement.call.result.ok()?)))
            .collect();
        act(open.insert(Open { log, replies }))
    }

    /// The reply that is on record under `key`, or else that of `call`, once it is on record.
    pub(crate) fn reply(
        &self,
        judge: &str,
        key: String,
        request: &Request,
        call: impl FnOnce() -> Result<Reply, String>,
    ) -> Result<Reply, String> {
        if let Some(reply) = self.with(|open| Ok(open.replies.get(&key).cloned()))? {
            return Ok(reply);
        }
        let mut saved = SavedReply::new(&request.case_id, request.repeat, call());
        saved.prompt = Some(request.prompt.clone());
        // What could not be read back, such as a log-probability of minus infinity, would spoil the whole log.
        if let Err(error) = serde_json::from_value::<SavedReply>(serde_json::json!(saved)) {
            saved.result = Err(format!("the judge's reply cannot be saved: {error}"));
        }
        let judgement = Judgement::new(judge, key, saved);
        self.with(|open| {
            open.log.append(&judgement).map_err(|error| error.to_string())?;
            Ok(open.replies.entry(judgement.key).or_insert(judgement.call.result?).clone())
        })
    }
}

/// The SHA-256 of some texts, in hexadecimal.
pub(crate) fn hash<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let hash = texts
        .into_iter()
        .fold(Sha256::new(), |hash, text| hash.chain_update((text.len() as u64).to_le_bytes()).chain_update(text));
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
