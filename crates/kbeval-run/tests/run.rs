//! The run folder's promises.

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use kbeval_case::{Behavior, Case, Contract, Reply, Request, SavedReply};
use kbeval_run::{Review, Run, RunError, RunStatus, Runner, verify};
use kbeval_score::{Outcome, Rubric};
use kbeval_target::{Target, TargetError, from_fn};
use tempfile::tempdir;

fn cases(count: usize) -> Vec<Case> {
    (0..count).map(|n| Case::new(format!("c{n}"), Behavior::Answer, "How long?").with_answers(["30 days"])).collect()
}

fn plain() -> Rubric {
    Rubric::new(Contract::plain()).unwrap()
}

fn right() -> impl Target {
    from_fn("bot", |_| Ok(Reply::new("30 days")))
}

fn outcomes(run: &Run) -> Vec<Outcome> {
    run.results().unwrap().flat_map(|result| result.unwrap().outputs).map(|output| output.score.outcome).collect()
}

fn outputs(folder: &Path) -> String {
    fs::read_to_string(folder.join("outputs.ndjson")).unwrap()
}

/// Leaves a folder as `kill -9` would, with this many bytes of its outputs written.
fn simulate_kill(folder: &Path, bytes: usize) {
    fs::write(folder.join("outputs.ndjson"), &outputs(folder)[..bytes]).unwrap();
    let manifest = fs::read_to_string(folder.join("run.json")).unwrap();
    fs::write(folder.join("run.json"), manifest.replace("\"complete\"", "\"running\"")).unwrap();
    ["SHA256SUMS", "scores.ndjson"].iter().for_each(|name| fs::remove_file(folder.join(name)).unwrap());
}

#[test]
fn a_kill_at_any_byte_loses_and_repeats_nothing() {
    let calls = AtomicUsize::new(0);
    let target = from_fn("bot", |_| {
        calls.fetch_add(1, Relaxed);
        let mut reply = Reply::new("30 days");
        reply.latency_ms = Some(1.0);
        Ok(reply)
    });
    let (rubric, out) = (plain(), tempdir().unwrap());
    let run = || Runner::new(&rubric).repeats(2).run(cases(2), &target, &out).unwrap();
    run();
    let whole = outputs(out.path());
    let line = whole.len() / 4;
    for bytes in [0, 1, line - 2, line - 1, line, line + 9, 4 * line - 1, 4 * line] {
        simulate_kill(out.path(), bytes);
        assert_eq!(outcomes(&Run::open(&out).unwrap()), [Outcome::Error; 4], "an unscored run never passes");
        calls.store(0, Relaxed);
        assert_eq!(outcomes(&run()), [Outcome::Correct; 4]);
        assert_eq!((calls.load(Relaxed), outputs(out.path())), (4 - (bytes + 1) / line, whole.clone()));
        assert!(verify(&out).unwrap().is_empty());
    }
}

#[test]
fn an_unfinished_batch_is_sent_again_whole() {
    struct Batched(Mutex<Vec<String>>);
    impl Target for Batched {
        fn answer(&self, _: &Request) -> Result<Reply, TargetError> {
            unreachable!()
        }
        fn answer_batch(&self, requests: &[Request]) -> Vec<Result<Reply, TargetError>> {
            self.0
                .lock()
                .unwrap()
                .push(requests.iter().map(|request| format!("{}.{} ", request.case_id, request.seed)).collect());
            vec![Ok(Reply::new("30 days")); requests.len()]
        }
        fn describe(&self) -> serde_json::Value {
            "batched".into()
        }
        fn batch_cases(&self) -> Option<usize> {
            Some(2)
        }
    }
    let (rubric, out, target) = (plain(), tempdir().unwrap(), Batched(Mutex::default()));
    let run = || Runner::new(&rubric).repeats(2).seed(7).run(cases(3), &target, &out).unwrap();
    run();
    simulate_kill(out.path(), outputs(out.path()).lines().take(5).map(|line| line.len() + 1).sum());
    run();
    assert_eq!(*target.0.lock().unwrap(), ["c0.7 c0.8 c1.7 c1.8 ", "c2.7 c2.8 ", "c2.7 c2.8 "]);
    assert_eq!(outputs(out.path()).lines().count(), 6);
}

#[test]
fn a_folder_is_never_mixed_or_overwritten() {
    let (rubric, out) = (plain(), tempdir().unwrap());
    Runner::new(&rubric).run(cases(2), &right(), &out).unwrap();
    let before = outputs(out.path());
    let stricter = Rubric::new(Contract::from_toml("decides = ['category']").unwrap()).unwrap();
    for (refusal, cause) in [
        (Runner::new(&rubric).run(cases(3), &right(), &out), "the cases have changed"),
        (Runner::new(&rubric).seed(2).run(cases(2), &right(), &out), "generation.seeds was [1] and is now [2]"),
        (Runner::new(&rubric).run(cases(2), &from_fn("v2", |_| unreachable!()), &out), "generation.target.name"),
        (Runner::new(&stricter).run(cases(2), &right(), &out), "rescore"),
        (
            Runner::new(&rubric).score(
                cases(2),
                [Ok(SavedReply::new(&cases(1)[0].id, 1, Ok(Reply::new("x"))))],
                "r",
                &out,
            ),
            "holds another run",
        ),
        (Runner::new(&rubric).repeats(1001).run(cases(2), &right(), &out), "max_repeats"),
    ] {
        let message = refusal.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(outputs(out.path()), before);

    let theirs = tempdir().unwrap();
    fs::write(theirs.path().join("cases.jsonl"), "mine").unwrap();
    assert!(Runner::new(&rubric).run(cases(1), &right(), &theirs).unwrap_err().to_string().contains("other files"));
}

#[test]
fn a_held_folder_is_refused() {
    let (rubric, out) = (plain(), tempdir().unwrap());
    let intruder = from_fn("bot", |_| match Runner::new(&rubric).run(cases(1), &right(), &out) {
        Err(RunError::Locked(_)) => Ok(Reply::new("30 days")),
        _ => Ok(Reply::new("it got in")),
    });
    assert_eq!(outcomes(&Runner::new(&rubric).run(cases(1), &intruder, &out).unwrap()), [Outcome::Correct]);
}

#[test]
fn errors_stay_until_retried_and_stay_on_record() {
    let (rubric, out, healed) = (plain(), tempdir().unwrap(), AtomicBool::new(false));
    let target = from_fn("bot", |request| match request.case_id.as_str() {
        "c0" if !healed.load(Relaxed) => Err(TargetError::failed("timed out")),
        "c1" if !healed.load(Relaxed) => Ok(Reply::new("x".repeat(1 << 20))),
        _ => Ok(Reply::new("30 days")),
    });
    let run = |retry| outcomes(&Runner::new(&rubric).retry_errors(retry).run(cases(3), &target, &out).unwrap());
    assert_eq!(run(false), [Outcome::Error, Outcome::Error, Outcome::Correct]);
    healed.store(true, Relaxed);
    assert_eq!(run(false), [Outcome::Error, Outcome::Error, Outcome::Correct]);
    assert_eq!(run(true), [Outcome::Correct; 3]);
    let outputs = outputs(out.path());
    assert!(outputs.contains("timed out") && outputs.contains("max_record_bytes") && outputs.contains("\"attempt\":2"));
}

#[test]
fn a_hopeless_target_stops_the_run_and_the_same_call_resumes_it() {
    for (error, most_calls) in [(TargetError::fatal("bad key"), 1), (TargetError::failed("refused"), 5)] {
        let (rubric, out, calls) = (plain(), tempdir().unwrap(), AtomicUsize::new(0));
        let target = from_fn("bot", |_| Err(error.clone()).inspect_err(|_| _ = calls.fetch_add(1, Relaxed)));
        let message = Runner::new(&rubric).run(cases(50), &target, &out).unwrap_err().to_string();
        assert!(message.contains(&error.to_string()) && calls.load(Relaxed) == most_calls, "{message}");
        assert_eq!(Run::open(&out).unwrap().manifest().status, RunStatus::Stopped);
        assert_eq!(outcomes(&Runner::new(&rubric).run(cases(50), &right(), &out).unwrap()), [Outcome::Correct; 50]);
    }
}

#[test]
fn the_stop_flag_keeps_what_arrived_and_the_first_gates() {
    let (rubric, out, stop) = (plain(), tempdir().unwrap(), AtomicBool::new(false));
    let runner = Runner::new(&rubric)
        .gates("first")
        .stop_flag(&stop)
        .on_progress(|progress| stop.store(progress.done == 3, Relaxed));
    assert!(matches!(runner.run(cases(9), &right(), &out), Err(RunError::Interrupted { saved: 3, total: 9, .. })));
    let resumed = Runner::new(&rubric).gates("second").concurrency(4).run(cases(9), &right(), &out).unwrap();
    assert_eq!((outputs(out.path()).lines().count(), &resumed.manifest().gates), (9, &"first".into()));
}

#[test]
fn rescoring_takes_a_corrected_key_and_nothing_else() {
    let (rubric, root) = (plain(), tempdir().unwrap());
    let at = |name: &str| root.path().join(name);
    let run = Runner::new(&rubric).run(cases(2), &right(), at("run")).unwrap();
    let mut corrected = cases(2);
    corrected[1].answers = vec!["60 days".into()];
    let again = Runner::new(&rubric).rescore(&run, Some(corrected.clone()), at("again")).unwrap();
    assert_eq!(outcomes(&again), [Outcome::Correct, Outcome::Wrong]);
    assert_eq!(
        (outputs(&at("again")), &again.manifest().generation),
        (outputs(&at("run")), &run.manifest().generation)
    );
    assert!(again.manifest().parent.as_ref().unwrap().path.ends_with("run"));
    corrected[1].question = "How short?".into();
    assert!(
        Runner::new(&rubric).rescore(&run, Some(corrected), at("third")).unwrap_err().to_string().contains("case c1")
    );

    fs::write(at("run/outputs.ndjson"), outputs(&at("run")).replace("30", "31")).unwrap();
    assert_eq!(verify(at("run")).unwrap(), ["outputs.ndjson has changed"]);
    assert!(Runner::new(&rubric).rescore(&run, None, at("fourth")).is_err());
    assert!(Runner::new(&rubric).run(cases(2), &right(), at("run")).is_err(), "resuming would hide the change");
}

#[test]
fn recorded_replies_are_checked_and_gaps_are_errors() {
    let (rubric, out) = (plain(), tempdir().unwrap());
    let reply = |id: &str, repeat| Ok(SavedReply::new(id, repeat, Ok(Reply::new("30 days"))));
    let message = Runner::new(&rubric)
        .score(cases(2), [reply("c0", 1), reply("c0", 1), reply("c9", 1)], "r.jsonl", &out)
        .unwrap_err()
        .to_string();
    assert!(message.contains("case c9: there is no such case") && message.contains("case c0: 2 replies"), "{message}");
    let run = Runner::new(&rubric)
        .score(cases(2), [reply("c1", 1), reply("c0", 2), reply("c0", 1)], "r.jsonl", &out)
        .unwrap();
    assert_eq!(outcomes(&run), [Outcome::Correct, Outcome::Correct, Outcome::Correct, Outcome::Error]);
}

#[test]
fn ratings_lie_beside_the_scores() {
    let (rubric, out) = (plain(), tempdir().unwrap());
    let run = Runner::new(&rubric).run(cases(1), &right(), &out).unwrap();
    let [first, second] = [true, false].map(|pass| Review::new("c0", 1, "support", pass));
    assert_eq!(
        [&first, &first, &second].map(|review| run.add_reviews(std::slice::from_ref(review)).unwrap()),
        [1, 0, 1]
    );
    assert!(run.add_reviews(&[Review::new("c0", 2, "support", true)]).is_err());
    assert_eq!((run.reviews().unwrap(), outcomes(&run)), (vec![second], vec![Outcome::Correct]));
    assert!(verify(&out).unwrap().is_empty());
}
