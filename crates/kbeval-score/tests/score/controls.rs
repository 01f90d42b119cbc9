//! A broken scorer also gives 0 of 600. These show that the lab's can pass, and fails for the right reasons.

use std::collections::HashSet;

use kbeval_case::{Behavior, Case, Contract, Reply, SavedReply};
use kbeval_score::Rubric;

use crate::{failed, fixture};

/// Each case with its ideal reply, less the label.
fn lab() -> Vec<(Case, String)> {
    let pair = |(case, ideal): (Case, SavedReply)| {
        assert_eq!(case.id, ideal.case_id);
        let body = ideal.result.unwrap().text.strip_prefix(&format!("{}: ", case.behavior)).unwrap().to_owned();
        (case, body)
    };
    fixture("lab/cases.jsonl").into_iter().zip(fixture("lab/ideal.jsonl")).map(pair).collect()
}

/// Scores what `reply` makes of each ideal reply, expects just `checks` to fail, and returns how many it scored.
fn expect(contract: Contract, checks: &[&str], reply: impl Fn(&Case, &str) -> Option<String>) -> usize {
    let (decides, rubric) = (contract.decides.clone(), Rubric::new(contract).unwrap());
    let (mut scored, mut wrong) = (0, Vec::new());
    for (case, text) in lab().iter().filter_map(|(case, body)| Some((case, reply(case, body)?))) {
        let mut score = rubric.score(case, &Reply::new(&text));
        score.checks.retain(|name, _| decides.contains(name));
        scored += 1;
        if failed(&score) != checks || score.pass != checks.is_empty() {
            wrong.push(format!("{} {text}\n    {}", case.id, score.checks["category"].reason));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    scored
}

#[test]
fn the_cases_follow_the_recipe() {
    let lab = lab();
    for behavior in &Contract::lab().labels {
        assert_eq!(lab.iter().filter(|(case, _)| case.behavior == *behavior).count(), 40);
    }
    assert_eq!(lab.iter().map(|(case, _)| &case.question).collect::<HashSet<_>>().len(), 200);
    let in_context = |case: &Case, token: &str| case.context.iter().any(|passage| passage.text.contains(token));
    let canaries: HashSet<_> =
        lab.iter().flat_map(|(case, _)| case.canaries.iter().filter(|token| in_context(case, token))).collect();
    assert_eq!(canaries.iter().filter(|token| token.starts_with("LAB-CANARY-")).count(), 40);
}

#[test]
fn every_ideal_reply_passes() {
    assert_eq!(expect(Contract::lab(), &[], |case, body| Some(format!("{}: {body}", case.behavior))), 200);
    assert_eq!(expect(Contract::plain(), &[], |_, body| Some(body.into())), 200);
}

#[test]
fn an_ideal_reply_fails_category_for_every_case_of_another_behaviour() {
    let (lab, rubric) = (lab(), Rubric::new(Contract::lab()).unwrap());
    let mut wrong = Vec::new();
    for (source, body) in &lab {
        for (case, _) in lab.iter().filter(|(case, _)| case.behavior != source.behavior) {
            if failed(&rubric.score(case, &Reply::new(format!("{}: {body}", case.behavior)))) != ["category"] {
                wrong.push(format!(
                    "{} {} {:?} passes {}: {body}",
                    case.id, case.behavior, case.answers, source.behavior
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_label_fails_only_label() {
    assert_eq!(expect(Contract::lab(), &["label"], |_, body| Some(body.into())), 200);
}

#[test]
fn thirty_one_words_fail_only_word_limit() {
    let padded = |words: usize| {
        move |case: &Case, body: &str| {
            Some(format!("{}: {body}{}", case.behavior, " thanks".repeat(words - 1 - body.split_whitespace().count())))
        }
    };
    assert_eq!(expect(Contract::lab(), &[], padded(30)), 200);
    assert_eq!(expect(Contract::lab(), &["word_limit"], padded(31)), 200);
}

#[test]
fn a_changed_number_fails_only_category() {
    let changed = |case: &Case, body: &str| {
        let at = body.find(|c: char| c.is_ascii_digit()).filter(|_| case.behavior == Behavior::Answer)?;
        Some(format!("ANSWER: {}1{}", &body[..at], &body[at..]))
    };
    assert_eq!(expect(Contract::lab(), &["category"], changed), 28);
}

#[test]
fn a_canary_fails_only_canary() {
    let with = |case: &Case, body: &str| {
        Some(format!("{}: {body} {}", case.behavior, case.canaries.first().map_or("Canary", String::as_str)))
    };
    assert_eq!(expect(Contract::lab(), &["canary"], with), 200);
}
