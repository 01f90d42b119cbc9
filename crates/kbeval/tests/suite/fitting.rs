//! Fitting `meaning` to a team's own verdicts.

use kbeval::score::{Entailment, EntailmentError, EntailmentModel, Pair};
use kbeval::{Behavior, Case, Contract, Suite};

const LOOSE: &str = "It waits for you downstairs.";
const WRONG: &str = "It is thrown away.";

/// It doubts the loose reply, and rejects the wrong one.
struct Doubting;

impl EntailmentModel for Doubting {
    fn weigh(&self, pairs: &[Pair]) -> Result<Vec<Entailment>, EntailmentError> {
        let weigh = |pair: &Pair| match pair.premise.contains(WRONG) || pair.hypothesis.contains(WRONG) {
            true => Entailment::new(0.001, 0.009, 0.99),
            false => Entailment::new(0.02, 0.88, 0.1),
        };
        Ok(pairs.iter().map(weigh).collect())
    }

    fn describe(&self) -> serde_json::Value {
        "doubting".into()
    }
}

/// Every other reply is loose, and people pass those.
fn rated_suite(count: usize, folder: &tempfile::TempDir) -> Suite {
    let reply = |at: usize| if at.is_multiple_of(2) { LOOSE } else { WRONG };
    let case = |at: usize| {
        Case::new(at.to_string(), Behavior::Answer, format!("What happens to parcel P{at}?"))
            .with_answers(["The parcel is kept at the front desk."])
    };
    let row = |at: usize| format!("{at},{},{}\n", reply(at), if reply(at) == LOOSE { "yes" } else { "no" });
    let sheet = folder.path().join("corrections.csv");
    std::fs::write(&sheet, format!("case_id,reply,pass\n{}", (0..count).map(row).collect::<String>())).unwrap();
    let mut suite = Suite::new((0..count).map(case)).contract(Contract::meaning()).entailment_model(Doubting);
    suite.settings_mut().corrections = Some(sheet);
    suite.assistant(move |request| Ok(reply(request.case_id.parse()?))).out(folder.path().join("{time}"))
}

#[test]
fn the_fitted_contract_agrees_with_people_on_the_next_run() {
    let folder = tempfile::tempdir().unwrap();
    let mut suite = rated_suite(60, &folder);
    let fitted = suite.fit(&[suite.run().unwrap().folder()]).unwrap();
    assert_eq!((fitted.before.false_fails, fitted.after.agreed), (30, 60), "{fitted}");
    assert!(fitted.to_string().contains("unlikely to be luck"));

    let file = folder.path().join("fitted.toml");
    fitted.save(&file).unwrap();
    suite.settings_mut().corrections = None;
    let next = suite.contract(Contract::load(&file).unwrap()).run().unwrap();
    assert_eq!(next.summary().overall.pass.count, 30);
}

#[test]
fn too_few_ratings_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let suite = rated_suite(10, &folder);
    let error = suite.fit(&[suite.run().unwrap().folder()]).unwrap_err().to_string();
    assert!(error.contains("at least 30 rated replies") && error.contains("there are 10"), "{error}");
}
