//! How long each command of the weekly review takes on 10,000 cases, beside a baseline in which every reply differs.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use kbeval::sheet::Reader;
use serde_json::json;

const CASES: usize = 10_000;
const ROUNDS: usize = 5;

fn kbeval(folder: &Path, line: &str) -> Duration {
    let started = Instant::now();
    let output = Command::new(env!("CARGO_BIN_EXE_kbeval")).args(line.split(' ')).current_dir(folder).output().unwrap();
    assert!(output.status.code() < Some(2), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    started.elapsed()
}

fn write_lines(path: &Path, line: impl Fn(usize) -> serde_json::Value) {
    std::fs::write(path, (0..CASES).map(|at| format!("{}\n", line(at))).collect::<String>()).unwrap();
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let settings = "cases = 'cases.jsonl'\ngates = ['reviewed pass rate is at least 80%']";
    std::fs::write(folder.join("kbeval.toml"), settings).unwrap();
    write_lines(
        &folder.join("cases.jsonl"),
        |at| json!({"id": format!("c{at}"), "behavior": "ANSWER", "question": format!("How long is folder {at} kept?"), "answers": "30 days"}),
    );
    for (week, opening) in [(1, "It is kept for"), (2, "We keep it for")] {
        write_lines(&folder.join(format!("{week}.jsonl")), |at| {
            let period = if (at + week) % 4 == 0 { "about a month" } else { "30 days" };
            json!({"case_id": format!("c{at}"), "text": format!("{opening} {period}.")})
        });
    }
    kbeval(folder, "score --replies 1.jsonl --out 1");
    kbeval(folder, "score --replies 2.jsonl --out 2 --baseline 1");

    let mut times = [("review --next", Vec::new()), ("review --ratings", Vec::new()), ("gate", Vec::new())];
    for round in 0..ROUNDS {
        let name = format!("round-{round}.csv");
        times[0].1.push(kbeval(folder, &format!("review 2 --next --out {name}")));
        let mut sheet = Reader::new(|name| name == "pass").read(folder.join(&name)).unwrap().remove(0);
        // Four in five pass, which keeps the gate open.
        for (at, row) in sheet.rows.iter_mut().enumerate() {
            row.cells[1] = if (at + round) % 5 == 0 { "no" } else { "yes" }.into();
        }
        sheet.save(folder.join(&name)).unwrap();
        times[1].1.push(kbeval(folder, &format!("review 2 --ratings {name}")));
        times[2].1.push(kbeval(folder, "gate 2"));
    }
    for (command, mut times) in times {
        times.sort();
        println!("{command}: median {:.2} s", times[ROUNDS / 2].as_secs_f64());
    }
}
