//! One attempt at a request, as it came.

use kbeval_case::Reply;

use crate::TargetError;

/// All that one call to an assistant brought, with nothing hidden, cut or replaced. Guards read this.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Attempt {
    /// The reply, or why there is none.
    pub result: Result<Reply, TargetError>,
    /// Whatever else reached the client: a reply that broke off, text that was taken back, or a tool's output.
    pub also_shown: Vec<Reply>,
    /// How often the call was tried in vain, and then made again.
    pub failed_tries: u32,
    /// The milliseconds that those tries took, without the waits between them.
    pub lost_ms: f64,
}

impl From<Result<Reply, TargetError>> for Attempt {
    fn from(mut result: Result<Reply, TargetError>) -> Self {
        let also_shown = result.as_mut().err().map(TargetError::take_shown).unwrap_or_default();
        Self { result, also_shown, failed_tries: 0, lost_ms: 0.0 }
    }
}

#[cfg(any(feature = "command", feature = "http", feature = "openai"))]
impl Attempt {
    /// What a caller gets that has no guards to run first.
    pub(crate) fn without_keys(self, keys: Vec<String>) -> Result<Reply, TargetError> {
        let redactor = crate::Redactor::new(keys);
        let hidden = |mut reply: Reply| {
            redactor.reply(&mut reply, |_| false);
            reply
        };
        match self.result {
            Ok(reply) => Ok(hidden(reply)),
            Err(error) => {
                let error = error.reworded(|message| redactor.message(message));
                Err(self.also_shown.into_iter().map(hidden).fold(error, TargetError::after))
            }
        }
    }
}
