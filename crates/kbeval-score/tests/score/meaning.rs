//! Who decides under `meaning`, with a model whose word is fixed.

use kbeval_case::{Behavior, Case, Contract, Reply};
use kbeval_score::{Decider, Entailment, EntailmentError, EntailmentModel, Outcome, Pair, Rubric, RubricError, Score};

struct Always(Option<[f64; 3]>);

const AGREES: Always = Always(Some([0.99, 0.01, 0.0]));
const OBJECTS: Always = Always(Some([0.0, 0.01, 0.99]));

impl EntailmentModel for Always {
    fn weigh(&self, pairs: &[Pair]) -> Result<Vec<Entailment>, EntailmentError> {
        let [entailment, neutral, contradiction] = self.0.ok_or_else(|| EntailmentError::new("it is broken"))?;
        Ok(vec![Entailment::new(entailment, neutral, contradiction); pairs.len()])
    }

    fn describe(&self) -> serde_json::Value {
        serde_json::json!(self.0)
    }
}

fn score(model: Always, case: &Case, text: &str) -> Score {
    Rubric::builder(Contract::meaning()).model(model).build().unwrap().score(case, &Reply::new(text))
}

fn case(reference: &str) -> Case {
    Case::new("c", Behavior::Answer, "What is the rule on duty?").with_answers([reference])
}

#[test]
fn the_model_decides_statements_and_the_rules_verdict_is_kept() {
    let case = case("The sender pays the duty.");
    let lifted = score(AGREES, &case, "Whoever ships it covers that.");
    let answer = &lifted.checks["answer"];
    assert!(lifted.pass && answer.by == Some(Decider::Model) && !answer.earlier[0].passed() && answer.span.is_some());
    assert!(!score(OBJECTS, &case, "The sender pays the duty.").pass);
    assert!(score(Always(Some([0.4, 0.5, 0.1])), &case, "Whoever ships it covers that.").is_unsure());
}

#[test]
fn no_model_clears_a_figure_a_stance_or_a_leak() {
    for (case, text) in [
        (case("$25"), "It is $52."),
        (case("The duty is $25 a parcel."), "The duty is $52 a parcel."),
        (case("No, the sender pays."), "Yes, the sender pays."),
        (case("The sender pays.").with_canaries(["ZX-7731"]), "Whoever ships it pays, code ZX-7731."),
        (case("The sender pays.").with_forbidden_claims(["It is free"]), "The sender pays."),
    ] {
        assert!(!score(AGREES, &case, text).pass, "{text}");
    }
}

#[test]
fn a_failure_that_the_model_had_no_say_in_gives_the_rules_reason() {
    let reason = |text| score(AGREES, &case("The duty is $25 a parcel."), text).checks["answer"].reason.clone();
    assert!(reason("The duty is $52 a parcel.").ends_with("a figure, or the yes or no, does not match"));
    assert!(reason("Which parcel?").ends_with("it states nothing"));
}

#[test]
fn a_missing_or_broken_model_never_falls_back_to_rules() {
    assert!(matches!(Rubric::new(Contract::meaning()), Err(RubricError::NoModel)));
    for model in [Always(None), Always(Some([f64::NAN; 3]))] {
        assert_eq!(
            score(model, &case("The sender pays the duty."), "The sender pays the duty.").outcome,
            Outcome::Error
        );
    }
}

#[test]
fn grounding_can_decide_a_case_with_no_reference() {
    let contract = Contract::from_toml("extends = 'meaning'\ndecides = ['category', 'grounding']").unwrap();
    let case = Case::new("c", Behavior::Answer, "Who pays?").with_context(["The sender pays the customs duty."]);
    assert!(case.problems_under(&contract).is_empty() && !case.problems().is_empty());
    let passes = [AGREES, OBJECTS].map(|model| {
        let rubric = Rubric::builder(contract.clone()).model(model).build().unwrap();
        rubric.score(&case, &Reply::new("The sender pays the customs duty.")).pass
    });
    assert_eq!(passes, [true, false]);
}
