#![allow(missing_docs)]
use kbeval_score::*;
use serde_json::{Value, json};
use std::{
    collections::HashMap,
    io::Write,
    sync::{Mutex, OnceLock},
};
struct C(String, OnceLock<kbeval_meaning::Deberta>, Mutex<(HashMap<String, Entailment>, std::fs::File)>);
impl EntailmentModel for C {
    fn describe(&self) -> Value {
        Value::Null
    }
    fn weigh(&self, pairs: &[Pair]) -> Result<Vec<Entailment>, EntailmentError> {
        let key = |p: &Pair| format!("{}\t{}", p.premise, p.hypothesis);
        let new: Vec<Pair> =
            pairs.iter().filter(|p| !self.2.lock().unwrap().0.contains_key(&key(p))).cloned().collect();
        if !new.is_empty() {
            let found = self.1.get_or_init(|| kbeval_meaning::Deberta::load(&self.0).unwrap()).weigh(&new)?;
            let mut g = self.2.lock().unwrap();
            for (p, f) in new.iter().zip(found) {
                g.1.write_all(format!("{}\n", json!([key(p), f])).as_bytes()).unwrap();
                g.0.insert(key(p), f);
            }
        }
        Ok(pairs.iter().map(|p| self.2.lock().unwrap().0[&key(p)]).collect())
    }
}
fn main() {
    let model = std::env::var("MODEL").unwrap_or(kbeval_meaning::Deberta::DEFAULT.into());
    let path = format!("/work/ev/cache-{}.jsonl", model.replace('/', "_"));
    let known = std::fs::read_to_string(&path)
        .unwrap_or_default()
        .lines()
        .filter_map(|l| serde_json::from_str(l).ok())
        .collect();
    let c = C(
        model,
        OnceLock::new(),
        Mutex::new((known, std::fs::OpenOptions::new().append(true).create(true).open(path).unwrap())),
    );
    let rubric = Rubric::builder(kbeval_case::Contract::load(std::env::args().nth(1).unwrap()).unwrap())
        .model(c)
        .build()
        .unwrap();
    let lines = Mutex::new(std::io::stdin().lines().map(Result::unwrap).collect::<Vec<_>>().into_iter());
    std::thread::scope(|s| {
        for _ in 0..2 {
            s.spawn(|| {
                loop {
                    let Some(l) = lines.lock().unwrap().next() else { return };
                    let v: Value = serde_json::from_str(&l).unwrap();
                    println!(
                        "{}",
                        json!([
                            v["case"]["id"],
                            rubric.score(
                                &serde_json::from_value(v["case"].clone()).unwrap(),
                                &serde_json::from_value(v["reply"].clone()).unwrap()
                            )
                        ])
                    );
                }
            });
        }
    });
}
