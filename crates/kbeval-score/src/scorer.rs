//! The trait for checks of your own.

use std::sync::Arc;

use kbeval_case::{Case, Reply};
use serde_json::Value;

use crate::Verdict;

/// One check of one reply. Add it to a contract with [`Rubric::with_scorers`](crate::Rubric::with_scorers).
pub trait Scorer: Send + Sync {
    /// The name under which its verdicts are saved, and by which contracts and gates refer to it.
    fn name(&self) -> &str;

    /// Checks `reply` against `case`. A panic becomes an error verdict.
    fn score(&self, case: &Case, reply: &Reply) -> Verdict;

    /// Its settings, which are saved with a run. Runs whose scorers differ here are not compared.
    fn describe(&self) -> Value {
        Value::Null
    }

    /// Why its verdicts may not yet decide `pass` or a gate, as with a model judge that nobody has calibrated.
    fn untrusted(&self) -> Option<String> {
        None
    }

    /// The built-in check whose verdict it takes over wherever it does not skip: `answer`, `behavior`, `completeness`,
    /// `forbidden_claims`, `citations`, `numbers` or `grounding`.
    fn replaces(&self) -> Option<&str> {
        None
    }

    /// Whether it is asked only where the check that it replaces is unsure. Elsewhere it skips.
    fn only_if_unsure(&self) -> bool {
        false
    }

    /// Why it can score nothing more, as when a judge's key is rejected. A run then stops, and can be resumed.
    fn halted(&self) -> Option<String> {
        None
    }
}

macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<S: Scorer + ?Sized> Scorer for $pointer {
            fn name(&self) -> &str {
                (**self).name()
            }

            fn score(&self, case: &Case, reply: &Reply) -> Verdict {
                (**self).score(case, reply)
            }

            fn describe(&self) -> Value {
                (**self).describe()
            }

            fn untrusted(&self) -> Option<String> {
                (**self).untrusted()
            }

            fn replaces(&self) -> Option<&str> {
                (**self).replaces()
            }

            fn only_if_unsure(&self) -> bool {
                (**self).only_if_unsure()
            }

            fn halted(&self) -> Option<String> {
                (**self).halted()
            }
        }
    )*};
}

forward!(&S, Box<S>, Arc<S>);

/// A scorer made from a closure.
///
/// ```
/// use kbeval_score::{Verdict, from_fn};
/// let calm = from_fn("calm", |_case, reply| match reply.text.find('!') {
///     Some(at) => Verdict::fail("exclaims").with_span(at..at + 1),
///     None => Verdict::pass("no exclamation mark"),
/// });
/// ```
pub fn from_fn<F>(name: &str, score: F) -> impl Scorer + use<F>
where
    F: Fn(&Case, &Reply) -> Verdict + Send + Sync,
{
    struct Closure<F>(String, F);

    impl<F: Fn(&Case, &Reply) -> Verdict + Send + Sync> Scorer for Closure<F> {
        fn name(&self) -> &str {
            &self.0
        }

        fn score(&self, case: &Case, reply: &Reply) -> Verdict {
            self.1(case, reply)
        }
    }

    Closure(name.to_owned(), score)
}

/// Runs a scorer, and returns the message of its panic if it has one.
pub(crate) fn guarded(scorer: &dyn Scorer, case: &Case, reply: &Reply) -> Result<Verdict, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| scorer.score(case, reply))).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        format!("the scorer panicked: {}", message.unwrap_or("no message"))
    })
}
