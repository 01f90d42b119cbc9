//! Hard replies whose verdicts are known.

use kbeval_case::{Case, Contract, Reply};
use kbeval_score::Rubric;
use serde_json::Value;

use crate::fixture;

fn check_rows(path: &str) {
    let rubrics = [Contract::lab(), Contract::plain()].map(|contract| Rubric::new(contract).unwrap());
    let (rows, mut wrong) = (fixture::<Value>(path), Vec::new());
    for row in &rows {
        let mut case = row["case"].clone();
        case["id"] = row["id"].clone();
        let case: Case = serde_json::from_value(case).unwrap();
        let reply: Reply = serde_json::from_value(row["reply"].clone()).unwrap();
        let rubric = rubrics.iter().find(|rubric| rubric.contract().name == row["contract"]).unwrap();
        let got = serde_json::to_value(rubric.score(&case, &reply)).unwrap();
        let holds = row["expect"].as_object().unwrap().iter().all(|(field, want)| match want.as_object() {
            Some(checks) => checks.iter().all(|(name, status)| got["checks"][name]["status"] == *status),
            None => got[field] == *want,
        });
        if !holds {
            let category = &got["checks"]["category"]["reason"];
            wrong.push(format!(
                "{} {} {:?}\n    want {}\n    got {} {category}",
                case.id, case.behavior, reply.text, row["expect"], got["detected"]
            ));
        }
    }
    assert!(
        !rows.is_empty() && wrong.is_empty(),
        "{} of {} rows differ\n{}",
        wrong.len(),
        rows.len(),
        wrong.join("\n")
    );
}

#[test]
fn hard_examples() {
    check_rows("rules/examples.jsonl");
}

#[test]
fn replies_in_many_styles() {
    check_rows("rules/varied.jsonl");
}
