//! From documents to drafted cases, a run, a review sheet, a calibration and a gate.

use kbeval::sheet::Reader;
use serde_json::json;

use crate::Project;

/// Stand-ins for three models. Each finds the number of the locker in what it is sent.
const MODELS: &str = r#"
while read -r line; do
  n=${line#*ocker }; n=${n%%[!0-9]*}
  case $1:$line in
    writer:*'Write one question'*) text="How long is locker $n held?";;
    writer:*) text="$((n + 100)) days";;
    assistant:*) [ $((n % 2)) = 0 ] && text="For a good while." || text="It is blue.";;
    judge:*) echo >> judged; case $line in *'good while'*) pass=true;; *) pass=false;; esac; text="{\\\"pass\\\": $pass}";;
  esac
  printf '{"text": "%s"}\n' "$text"
done"#;

const SETTINGS: &str = r#"
cases = "cases.xlsx"
gates = ["on_topic rate is at least 40%"]
target.command = "sh models.sh assistant"

[judges.on_topic]
criterion = "relevance"
calibration = "on_topic.json"
target = { command = "sh models.sh judge", prices = { per_call = 0.5 } }
"#;

#[test]
fn a_judge_counts_only_once_it_is_calibrated() {
    let project = Project::new();
    project.write("models.sh", MODELS);
    project.write("kbeval.toml", SETTINGS);
    project.write(
        "docs/lockers.md",
        (10..70).map(|n| format!("The contents of locker {n} are held for {} days.\n\n", n + 100)).collect::<String>(),
    );
    project.run(0, "kbeval cases draft docs --count 60 --command 'sh models.sh writer' --out cases.xlsx");
    assert!(project.run(0, "kbeval cases audit cases.xlsx --documents docs").0.contains("unreviewed: "));

    let first = project.json(1, "kbeval run --out first");
    assert!(first["decision"]["gates"][0]["reason"].as_str().unwrap().contains("has not been calibrated"));
    assert_eq!(first["summary"]["judge_costs"]["on_topic"], json!({"calls": 60, "unknown": 0, "total": 30.0}));
    assert_eq!(first["summary"]["overall"]["cost"], json!(null));

    project.run(0, "kbeval review first --check on_topic --size 50 --out sheet.xlsx");
    let mut sheet = Reader::new(|name| name == "item").read(project.path("sheet.xlsx")).unwrap().remove(0);
    sheet
        .rows
        .iter_mut()
        .for_each(|row| row.cells[1] = if row.cells[5].contains("blue") { "no" } else { "yes" }.into());
    sheet.save(project.path("support.xlsx")).unwrap();
    sheet.rows.truncate(10);
    sheet.save(project.path("billing.csv")).unwrap();
    assert_eq!(project.json(0, "kbeval review first --ratings support.xlsx billing.csv")["added"], 60);
    let calibration = project.json(0, "kbeval calibrate first --check on_topic --passes 2");
    assert_eq!(
        [
            &calibration["kappa"]["estimate"],
            &calibration["stability"]["estimate"],
            &calibration["raters"]["agreement"]["estimate"]
        ],
        [1.0; 3]
    );

    let second = project.json(0, "kbeval rescore first --out second");
    assert_eq!((&second["decision"]["release"], project.read("judged").len()), (&json!("ship"), 60 + 50));
    assert_eq!(second["summary"]["corrected"]["on_topic"]["rate"]["estimate"], 0.5);
    assert_eq!(project.json(0, "kbeval run --out third")["summary"]["corrected"]["on_topic"]["own_sample"], false);

    project.write("kbeval.toml", SETTINGS.replace("relevance", "completeness"));
    assert!(project.run(1, "kbeval rescore first --out fourth").0.contains("another model or prompt"));
    project.write(
        "kbeval.toml",
        format!("{}decides = true", SETTINGS.replace("sh models.sh judge", "sh models.sh assistant")),
    );
    assert!(project.run(2, "kbeval run --out fifth").1.contains("may not decide `pass`"));
    project.write("kbeval.toml", SETTINGS.replace("sh models.sh judge", "sh models.sh assistant"));
    assert!(project.run(1, "kbeval run --out fifth").1.contains("is the model under test"));
}
