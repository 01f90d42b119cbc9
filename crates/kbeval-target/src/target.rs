//! The trait, its error, and closures as targets.

use std::fmt::Display;
use std::sync::Arc;

use kbeval_case::{Reply, Request};
use serde_json::{Value, json};

use crate::Session;

/// Something that answers requests. It may be called from several threads at once.
pub trait Target: Send + Sync {
    /// Answers one request.
    fn answer(&self, request: &Request) -> Result<Reply, TargetError>;

    /// Answers one turn of a conversation. The request has the earlier turns as its history, which is all that a
    /// target without sessions of its own needs.
    fn answer_turn(&self, request: &Request, _session: &mut Session) -> Result<Reply, TargetError> {
        self.answer(request)
    }

    /// The user's own columns that it sends. A request holds no other.
    fn extra_columns(&self) -> Vec<String> {
        Vec::new()
    }

    /// Everything that shapes its replies, such as a model's commit or an endpoint, and never a secret.
    ///
    /// It is saved with a run, which resumes only while it stays the same.
    fn describe(&self) -> Value;

    /// What run folders of format 1 recorded of it, where that differs from [`describe`](Self::describe).
    ///
    /// Such a run resumes, and a judge's calibration holds, while this stays the same. It is never saved.
    fn describe_as_format_1(&self) -> Value {
        self.describe()
    }

    /// What the calls so far suggest is wrong with its settings, such as a path that never matched.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// Answers several requests, with one result for each, in order.
    fn answer_batch(&self, requests: &[Request]) -> Vec<Result<Reply, TargetError>> {
        requests.iter().map(|request| self.answer(request)).collect()
    }

    /// How many cases it wants in a batch, each with all its repeats; `None` to be sent one request at a time.
    ///
    /// Batches are fixed by the order of the cases, and a resumed run sends an unfinished one again whole.
    fn batch_cases(&self) -> Option<usize> {
        None
    }

    /// How many calls to make at once, unless the user says otherwise.
    fn concurrency(&self) -> usize {
        1
    }

    /// Called once the last call of a run is in. An error says that the replies cannot be trusted, and stops the run.
    fn finish(&self) -> Result<(), TargetError> {
        Ok(())
    }

    /// Ends the calls in flight as soon as it can, because the run is stopping. Later calls work as before.
    fn cancel(&self) {}
}

/// What stands in a reply in the place of a key from the environment.
pub const HIDDEN: &str = "[hidden]";

/// Why a call gave no reply.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct TargetError {
    message: String,
    fatal: bool,
}

impl TargetError {
    /// This call failed. It is saved as an error, and the run goes on.
    pub fn failed(cause: impl Display) -> Self {
        Self { message: cause.to_string(), fatal: false }
    }

    /// No call can succeed, as with a bad key. The run stops at once.
    pub fn fatal(cause: impl Display) -> Self {
        Self { message: cause.to_string(), fatal: true }
    }

    /// A call that panicked, with the panic's message.
    pub fn from_panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::failed(format!("the target panicked: {}", message.unwrap_or("no message")))
    }

    /// Whether the run should stop.
    pub fn is_fatal(&self) -> bool {
        self.fatal
    }
}

macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<T: Target + ?Sized> Target for $pointer {
            fn answer(&self, request: &Request) -> Result<Reply, TargetError> {
                (**self).answer(request)
            }

            fn answer_turn(&self, request: &Request, session: &mut Session) -> Result<Reply, TargetError> {
                (**self).answer_turn(request, session)
            }

            fn extra_columns(&self) -> Vec<String> {
                (**self).extra_columns()
            }

            fn describe(&self) -> Value {
                (**self).describe()
            }

            fn describe_as_format_1(&self) -> Value {
                (**self).describe_as_format_1()
            }

            fn warnings(&self) -> Vec<String> {
                (**self).warnings()
            }

            fn answer_batch(&self, requests: &[Request]) -> Vec<Result<Reply, TargetError>> {
                (**self).answer_batch(requests)
            }

            fn batch_cases(&self) -> Option<usize> {
                (**self).batch_cases()
            }

            fn concurrency(&self) -> usize {
                (**self).concurrency()
            }

            fn finish(&self) -> Result<(), TargetError> {
                (**self).finish()
            }

            fn cancel(&self) {
                (**self).cancel();
            }
        }
    )*};
}

forward!(&T, Box<T>, Arc<T>);

/// A target made from a closure.
///
/// Change `name` when the assistant changes, so that a saved run is not resumed against another version.
pub fn from_fn<F>(name: &str, answer: F) -> impl Target + use<F>
where
    F: Fn(&Request) -> Result<Reply, TargetError> + Send + Sync,
{
    struct Closure<F>(String, F);

    impl<F: Fn(&Request) -> Result<Reply, TargetError> + Send + Sync> Target for Closure<F> {
        fn answer(&self, request: &Request) -> Result<Reply, TargetError> {
            self.1(request)
        }

        fn describe(&self) -> Value {
            json!({"kind": "function", "name": self.0})
        }
    }

    Closure(name.to_owned(), answer)
}
