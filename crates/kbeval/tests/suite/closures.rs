//! Closures as assistants.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use kbeval::{AssistantError, Error, Suite, Verdict};

use crate::{suite, trash};

#[test]
fn a_test_fails_once_the_assistant_breaks_and_says_why() {
    let is_broken = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&is_broken);
    let suite = Suite::new([trash()])
        .gates(["pass rate is at least 90%"])
        .assistant(move |_| Ok(if flag.load(Ordering::Relaxed) { "90 days." } else { "30 days." }));
    let good = suite.run().unwrap();
    good.assert_ships();
    is_broken.store(true, Ordering::Relaxed);
    let bad = suite.run().unwrap();
    let message = catch_unwind(AssertUnwindSafe(|| bad.assert_ships())).unwrap_err().downcast::<String>().unwrap();
    for part in ["HOLD", "pass rate is at least 90%", "90 days.", "does not state \"30 days\"", "report.html"] {
        assert!(message.contains(part), "{message}");
    }
    [good, bad].iter().for_each(|evaluation| std::fs::remove_dir_all(evaluation.folder()).unwrap());
}

#[test]
fn bad_gates_are_refused_before_any_call_and_no_gates_do_not_ship() {
    let folder = tempfile::tempdir().unwrap();
    let unreachable = |_: &_| -> Result<&str, AssistantError> { std::process::abort() };
    for gate in ["pass rate is high", "no politeness failures", "no regression beyond 3 points"] {
        assert!(matches!(suite(&folder).gates([gate]).assistant(unreachable).run(), Err(Error::Input(_))), "{gate}");
    }
    assert!(!Suite::new([trash()]).out(folder.path()).assistant(|_| Ok("30 days")).run().unwrap().ships());
}

#[test]
fn a_scorer_decides_and_a_panic_or_a_hang_keeps_its_message() {
    let folder = tempfile::tempdir().unwrap();
    let polite = || {
        kbeval::score::from_fn("polite", |_, reply| {
            Verdict::pass_if(reply.text.contains("please"), "looked for please")
        })
    };
    let terse = suite(&folder).assistant(|_| Ok("30 days"));
    assert!(!terse.clone().scorer(polite()).run().unwrap().ships());
    assert!(terse.advisory_scorer(polite()).run().unwrap().ships());
    let panics = suite(&folder).assistant(|_| -> Result<&str, _> { panic!("no index") });
    assert!(panics.run().unwrap_err().to_string().contains("panicked: no index"));
    let hangs = suite(&folder).timeout(Duration::from_millis(20)).assistant(|_| -> Result<&str, _> {
        loop {
            std::thread::park();
        }
    });
    assert!(hangs.run().unwrap_err().to_string().contains("run_async"));
}

async fn async_assistants_work() {
    let folder = tempfile::tempdir().unwrap();
    let borrowed = String::from("30 days.");
    let meeting = tokio::sync::Barrier::new(2);
    let answer = async |_| {
        tokio::time::sleep(Duration::from_millis(1)).await;
        meeting.wait().await;
        Ok(borrowed.as_str())
    };
    suite(&folder).repeats(2).concurrency(2).run_async(answer).await.unwrap().assert_ships();
    let hangs = suite(&folder)
        .timeout(Duration::from_millis(20))
        .run_async(async |_| Ok(std::future::pending::<String>().await));
    assert!(hangs.await.unwrap_err().to_string().contains("timeout of 0.02 s"));
    let panics = suite(&folder).run_async(async |_| -> Result<&str, _> { panic!("no index") });
    assert!(panics.await.unwrap_err().to_string().contains("panicked: no index"));
}

#[tokio::test]
async fn async_works_on_one_thread() {
    async_assistants_work().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn async_works_on_many_threads() {
    async_assistants_work().await;
}

/// It takes over a built-in check, and fails every reply.
struct Replacing(&'static str);

impl kbeval::score::Scorer for Replacing {
    fn name(&self) -> &str {
        "strict"
    }

    fn score(&self, _: &kbeval::Case, _: &kbeval::Reply) -> Verdict {
        Verdict::fail("never")
    }

    fn replaces(&self) -> Option<&str> {
        Some(self.0)
    }
}

#[test]
fn a_scorer_that_replaces_a_check_decides_only_if_it_is_meant_to() {
    let folder = tempfile::tempdir().unwrap();
    let suite = || suite(&folder).assistant(|_| Ok("30 days"));
    assert!(!suite().scorer(Replacing("grounding")).run().unwrap().ships());
    suite().advisory_scorer(Replacing("grounding")).run().unwrap().assert_ships();
    assert!(suite().advisory_scorer(Replacing("answer")).run().unwrap_err().to_string().contains("cannot be advisory"));
}

#[test]
fn a_closure_cannot_be_isolated() {
    let folder = tempfile::tempdir().unwrap();
    let mut suite = suite(&folder).assistant(|_| Ok("30 days"));
    suite.settings_mut().target.isolate = true;
    assert!(suite.run().unwrap_err().to_string().contains("`isolate`"));
}
