//! From an assistant with planted faults to ship or hold.

use serde_json::{Value, json};

use crate::Project;

/// The faults of the version `worse`, by the last digit of a case's id. Every version now and then slips by chance.
const ASSISTANT: &str = r#"
while read -r line; do
  id=${line#*'"case_id":"'}; id=${id%%'"'*}; seed=${line#*'"seed":'}; seed=${seed%%,*}
  retrieved='"faq", "terms"' picked='"terms"' extract='kept for 30 days' text='It is 30 days.'
  case $1:$id in
    worse:*1) retrieved='"faq"' picked='"faq"' extract='ask us' text='It is 7 days.';;
    worse:*2) picked='"faq"' extract='ask us' text='It is 7 days.';;
    worse:*3) extract='kept for a while' text='The documents do not say.';;
    worse:*4) text='It is 300 days.';;
    worse:*5) retrieved='"salaries", "terms"';;
    *) [ $(( (id * 7 + seed * 13) % 40 )) = 0 ] && [ "$1" != worse ] && text='It is 31 days.';;
  esac
  echo "{\"text\": \"$text\", \"retrieved\": [$retrieved], \"picked\": [$picked], \"extracts\": [\"$extract\"]}"
done"#;

#[test]
fn faults_are_put_at_their_stage_and_only_a_worse_version_is_held() {
    let project = Project::new();
    let case = |n| json!({"id": n, "behavior": "ANSWER", "question": "How long?", "answers": "30 days", "expected_sources": "terms", "forbidden_sources": "salaries"});
    project.write("cases.json", (100..200).map(case).collect::<Value>().to_string());
    project.write("assistant.sh", ASSISTANT);
    project.write("kbeval.toml", "cases = 'cases.json'\nrepeats = 3");
    project.run(0, "kbeval run --command 'sh assistant.sh live' --out runs/live");
    project.write("kbeval.toml", "cases = 'cases.json'\nrepeats = 3\nbaseline = 'runs/live'\ngates = ['no forbidden sources', 'no regression beyond 5 points']");

    let worse = project
        .json(1, "kbeval run --command 'sh assistant.sh worse' --out runs/worse --report gate.xml --report gate.md");
    let blamed: Vec<_> = worse["summary"]["failures"]
        .as_array()
        .unwrap()
        .iter()
        .map(|group| (group["stage"].clone(), group["cases"].clone()))
        .collect();
    let ending_in = |digit: usize| (10..20).map(|tens| format!("{tens}{digit}")).collect::<Value>();
    assert_eq!(
        blamed,
        [("permission", 5), ("search", 1), ("pick", 2), ("read", 3), ("answer", 4)]
            .map(|(stage, digit)| (json!(stage), ending_in(digit)))
    );
    assert_eq!(
        (&worse["decision"]["release"], &worse["comparison"]["pairs"][0]["overall"]["verdict"]),
        (&json!("hold"), &json!("worse"))
    );
    assert!(
        project.read("gate.md").starts_with("## HOLD: 2 of 2 gates not met")
            && project.read("gate.xml").contains("<failure")
    );
    project.run(1, "kbeval gate runs/worse");

    let rerun = project.json(0, "kbeval run --command 'sh assistant.sh live' --out runs/rerun --seed 11");
    let pair = &rerun["comparison"]["pairs"][0];
    assert_eq!(
        (&rerun["decision"]["release"], &pair["overall"]["verdict"]),
        (&json!("ship"), &json!("no_detectable_change"))
    );
    assert!(!pair["broken"].as_array().unwrap().is_empty(), "the rerun should differ by chance");
    let (compared, _) = project.run(0, "kbeval compare runs/live runs/worse runs/rerun");
    assert!(
        compared.contains("runs/worse: WORSE") && compared.contains("runs/rerun: NO DETECTABLE CHANGE"),
        "{compared}"
    );
    assert_eq!(project.json(0, "kbeval trend runs")["runs"][1]["pass"]["count"], 150);
}
