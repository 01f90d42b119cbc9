//! Old evidence never passes for new.

use kbeval::run::Shard;
use kbeval::target::{TargetError, from_fn};
use kbeval::{Reply, Suite};

use crate::trash;

fn suite() -> Suite {
    Suite::new([trash()]).assistant(|_| Ok("30 days")).gates(["every case passes every repeat"])
}

#[test]
fn a_shard_that_was_made_again_stops_the_merge_of_the_old_one() {
    let root = tempfile::tempdir().unwrap();
    let (old, only) = (root.path().join("shard"), Shard::new(0, 1).unwrap());
    suite().out(&old).run_shard(only).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(1100));
    suite().out(&old).fresh().run_shard(only).unwrap();
    let said = suite().out(root.path().join("merged")).merge(&[old]).unwrap_err().to_string();
    assert!(said.contains("--fresh has since made"), "{said}");
}

#[test]
fn a_gate_says_when_the_answer_key_has_changed_since_the_run() {
    let root = tempfile::tempdir().unwrap();
    suite().out(root.path()).run().unwrap().assert_ships();
    assert!(suite().evaluate(root.path()).unwrap().decision().warnings.is_empty());
    let later = Suite::new([trash().with_answers(["60 days"])]).evaluate(root.path()).unwrap();
    assert!(later.decision().warnings.concat().contains("other cases or answer keys"));
    assert!(later.decision().headline().contains("1 warning"));
}

#[test]
fn a_run_that_was_stopped_for_doubtful_replies_does_not_ship_when_run_again() {
    let root = tempfile::tempdir().unwrap();
    let mut second = trash();
    second.id = "second".into();
    let with = |has_doubts: bool| {
        let target = from_fn("assistant", move |request| match request.case_id.as_str() {
            "second" if has_doubts => Err(TargetError::doubting_replies("replies are out of step")),
            _ => Ok(Reply::new("30 days")),
        });
        Suite::new([trash(), second.clone()]).target(target).gates(["no wrong answers"]).out(root.path()).run()
    };
    assert!(with(true).is_err());
    assert!(with(false).unwrap_err().to_string().contains("out of step"));
}
