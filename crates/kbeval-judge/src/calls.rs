//! Judges' calls, saved so that none is paid for twice.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use kbeval_case::{Reply, Request, SavedReply};
use kbeval_run::{Cache, Judgement, JudgementLog};
use sha2::{Digest, Sha256};

/// The record of calls in one folder. All the judges of a run must share one; a clone does.
#[derive(Debug, Clone)]
pub struct SavedCalls {
    folder: PathBuf,
    open: Arc<Mutex<Option<Open>>>,
    cache: Option<Cache>,
}

#[derive(Debug)]
struct Open {
    log: JudgementLog,
    /// The replies under each key, oldest first.
    replies: HashMap<String, Vec<Reply>>,
}

/// One question to a judge.
pub(crate) struct Question<'a> {
    pub(crate) judge: &'a str,
    pub(crate) request: &'a Request,
    /// Its key in the run's own record.
    pub(crate) key: String,
    /// Its key among other runs, which also covers an address from the environment.
    pub(crate) shared_key: String,
}

impl SavedCalls {
    /// Calls kept in `judgements.ndjson` in `folder`, which is the run's own. It is first opened at the first call.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), open: Arc::default(), cache: None }
    }

    /// Also shares with other runs each call that gave a verdict.
    #[must_use]
    pub fn cache(self, cache: Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    fn with<T>(&self, act: impl FnOnce(&mut Open) -> Result<T, String>) -> Result<T, String> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(open) = &mut *open {
            return act(open);
        }
        std::fs::create_dir_all(&self.folder).map_err(|error| format!("{}: {error}", self.folder.display()))?;
        let (log, earlier) = JudgementLog::open(&self.folder).map_err(|error| error.to_string())?;
        let mut replies = HashMap::<_, Vec<_>>::new();
        for judgement in earlier {
            replies.entry(judgement.key).or_default().extend(judgement.call.result.ok());
        }
        act(open.insert(Open { log, replies }))
    }

    /// The first verdict that is on record for `question`, or else what comes of `call`, once that is on record.
    ///
    /// `read` finds the verdict in a reply. A call that failed, or gave none, is made again.
    pub(crate) fn verdict<T>(
        &self,
        question: Question<'_>,
        call: impl FnOnce() -> Result<Reply, String>,
        read: impl Fn(&Reply) -> Result<T, String>,
    ) -> Result<T, String> {
        let Question { judge, request, key, shared_key } = question;
        let on_record = |open: &Open| open.replies.get(&key)?.iter().find_map(|reply| read(reply).ok());
        if let Some(verdict) = self.with(|open| Ok(on_record(open)))? {
            return Ok(verdict);
        }
        let cached = self.cache.as_ref().and_then(|cache| cache.get::<Reply>(&shared_key));
        let result = match cached.filter(|reply| read(reply).is_ok()) {
            Some(reply) => Ok(as_cached(reply)),
            None => call().inspect(|reply| {
                if let Some(cache) = self.cache.as_ref().filter(|_| read(reply).is_ok()) {
                    cache.put(&shared_key, reply);
                }
            }),
        };
        let mut saved = SavedReply::new(&request.case_id, request.repeat, result);
        saved.prompt = Some(request.prompt.clone());
        // What could not be read back, such as a log-probability of minus infinity, would spoil the whole log.
        if let Err(error) = serde_json::from_value::<SavedReply>(serde_json::json!(saved)) {
            saved.result = Err(format!("the judge's reply cannot be saved: {error}"));
        }
        let judgement = Judgement::new(judge, &key, saved);
        self.with(|open| {
            open.log.append(&judgement).map_err(|error| error.to_string())?;
            let reply = judgement.call.result?;
            let own = read(&reply);
            open.replies.entry(key.clone()).or_default().push(reply);
            // Where parallel calls had one key, the first counts.
            on_record(open).map_or(own, Ok)
        })
    }
}

/// Another run paid for it.
fn as_cached(mut reply: Reply) -> Reply {
    reply.cost = Some(0.0);
    reply.extra.insert("cached".into(), true.into());
    reply
}

/// The SHA-256 of some texts, in hexadecimal.
pub(crate) fn hash<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hash = Sha256::new();
    for text in texts {
        hash.update((text.len() as u64).to_le_bytes());
        hash.update(text);
    }
    hex::encode(hash.finalize())
}
