//! A program as the assistant.

mod process;

use std::path::PathBuf;
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use kbeval_case::{Reply, Request};
use serde_json::{Value, json};

use self::process::{Process, without_keys};
use crate::call::{Canceller, excerpt, milliseconds, reported_error};
use crate::{CallLimits, Target, TargetError};

/// A shell command that reads one JSON request a line and prints one JSON reply a line.
///
/// It is started anew for each repeat, once for each call in flight, and again after any fault. Whatever it started
/// is ended with it.
///
/// ```
/// # #[cfg(unix)] {
/// use kbeval_target::{CommandTarget, Target};
/// let target = CommandTarget::new(r#"while read -r request; do echo '{"text": "30 days"}'; done"#);
/// assert_eq!(target.answer(&kbeval_case::Request::new("1", "How long?"))?.text, "30 days");
/// # }
/// # Ok::<(), kbeval_target::TargetError>(())
/// ```
#[derive(Debug)]
pub struct CommandTarget {
    command: String,
    folder: Option<PathBuf>,
    limits: CallLimits,
    /// Processes between calls, each with the repeat that it serves.
    idle: Mutex<Vec<(u32, Process)>>,
    canceller: Canceller,
}

impl CommandTarget {
    /// A command for `sh -c`, or on Windows for `cmd /C`. Nothing starts before the first call.
    pub fn new(command: impl Into<String>) -> Self {
        let (idle, canceller) = Default::default();
        Self { command: command.into(), folder: None, limits: CallLimits::default(), idle, canceller }
    }

    /// The folder to run it in.
    #[must_use]
    pub fn current_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Other limits than the default ones.
    #[must_use]
    pub fn limits(self, limits: CallLimits) -> Self {
        Self { limits, ..self }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(u32, Process)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A process that has served only this repeat, and has said nothing since its last reply.
    fn reuse(&self, repeat: u32) -> Option<Process> {
        let next = || self.idle().pop();
        std::iter::from_fn(next)
            .find(|(served, process)| *served == repeat && process.is_quiet())
            .map(|(_, process)| process)
    }

    fn start(&self) -> Result<Process, TargetError> {
        Process::start(&self.command, self.folder.as_deref(), self.limits.max_record_bytes)
            .map_err(|error| TargetError::fatal(format!("the command cannot be started: {error}")))
    }
}

impl Target for CommandTarget {
    fn answer(&self, request: &Request) -> Result<Reply, TargetError> {
        let (watch, mut reused) = (self.canceller.watch(), self.reuse(request.repeat));
        let line = serde_json::to_string(request).map_err(TargetError::failed)?;
        loop {
            let (is_new, started) = (reused.is_none(), Instant::now());
            let mut process = reused.take().map_or_else(|| self.start(), Ok)?;
            process.send(&line);
            let cause = match watch.receive(&process.lines, self.limits.timeout)? {
                Ok(line) if line.len() > self.limits.max_record_bytes => self.limits.too_long(),
                Ok(line) => match parse(&without_keys(&line), request) {
                    Ok(result) => {
                        let latency = Some(milliseconds(started.elapsed()));
                        self.idle().push((request.repeat, process.settled()));
                        return result.map(|mut reply| {
                            reply.latency_ms = reply.latency_ms.or(latency);
                            reply
                        });
                    }
                    Err(cause) => format!("{cause}; the command printed: {}", excerpt(&without_keys(&line))),
                },
                Err(RecvTimeoutError::Timeout) => {
                    format!(
                        "{}; the command must print and flush a line for each line that it reads",
                        self.limits.too_slow()
                    )
                }
                Err(RecvTimeoutError::Disconnected) => match process.wait() {
                    // A command may answer one request and end.
                    Some(status) if status.success() && !is_new => continue,
                    // The shell's codes for a program that it cannot run or find.
                    Some(status) if is_new && matches!(status.code(), Some(126 | 127)) => {
                        return Err(TargetError::fatal(process.explain("the command cannot be run")));
                    }
                    Some(status) => format!("the command ended without a reply ({status})"),
                    None => "the command closed its output without a reply".into(),
                },
            };
            return Err(TargetError::failed(process.explain(&cause)));
        }
    }

    fn describe(&self) -> Value {
        json!({"kind": "command", "command": self.command})
    }

    fn cancel(&self) {
        self.canceller.cancel();
    }
}

/// The reply or failure that a line reports, or why it is neither.
fn parse(line: &str, request: &Request) -> Result<Result<Reply, TargetError>, String> {
    let mut json: Value = serde_json::from_str(line).map_err(|_| "the reply is not JSON")?;
    let echoed = json.as_object_mut().ok_or("the reply is not a JSON object")?.remove("case_id");
    if echoed.is_some_and(|id| id.as_str().map_or_else(|| id.to_string(), str::to_owned) != request.case_id) {
        return Err("the reply is for another case".into());
    }
    match reported_error(&json) {
        Some(error) => Ok(Err(TargetError::failed(error))),
        None => serde_json::from_value(json).map(Ok).map_err(|error| error.to_string()),
    }
}
