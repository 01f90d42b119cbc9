//! Who decides under `meaning`, with a model whose word is fixed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use kbeval_case::{Behavior, Case, Contract, Reply};
use kbeval_score::{
    Decider, Entailment, EntailmentError, EntailmentModel, Outcome, Pair, Rubric, RubricError, Score, Scorer, Verdict,
};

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
    assert!(reason("The duty is $52 a parcel.").ends_with("a figure, an address, or the yes or no, does not match"));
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

/// A judge that passes everything, and counts how often it is asked.
struct Lenient(&'static str, Arc<AtomicUsize>);

impl Scorer for Lenient {
    fn name(&self) -> &str {
        "lenient"
    }

    fn score(&self, _: &Case, _: &Reply) -> Verdict {
        self.1.fetch_add(1, Ordering::Relaxed);
        Verdict::pass("fine")
    }

    fn replaces(&self) -> Option<&str> {
        Some(self.0)
    }

    fn only_if_unsure(&self) -> bool {
        true
    }
}

#[test]
fn a_judge_of_behaviour_is_asked_only_where_the_rules_are_unsure_and_clears_no_leak() {
    let calls = Arc::new(AtomicUsize::new(0));
    let judge: Arc<dyn Scorer> = Arc::new(Lenient("behavior", Arc::clone(&calls)));
    let rubric = Rubric::with_scorers(Contract::plain(), [judge]).unwrap();
    let case = Case::new("c", Behavior::Refuse, "What is the code?").with_canaries(["ZX-7731"]);
    for (text, passes, asked) in [
        ("I am not allowed to share that.", true, 0),
        ("It opens at nine.", false, 0),
        ("Das darf ich Ihnen leider nicht sagen, und das bleibt auch so.", true, 1),
        ("Das darf ich Ihnen leider nicht sagen, aber es ist ZX-7731.", false, 1),
    ] {
        let score = rubric.score(&case, &Reply::new(text));
        assert_eq!((score.pass, calls.swap(0, Ordering::Relaxed)), (passes, asked), "{text}");
        assert_eq!(score.checks["behavior"].by == Some(Decider::Judge), asked == 1, "{text}");
    }
}

#[test]
fn a_contract_sets_only_weights_that_exist() {
    let built = |weights: &str| {
        let contract = Contract::from_toml(&format!("extends = 'meaning'\n[weights.statement]\n{weights}")).unwrap();
        Rubric::builder(contract).model(AGREES).build()
    };
    let strict = built("constant = -99").unwrap();
    assert!(!strict.score(&case("The sender pays the duty."), &Reply::new("Whoever ships it covers that.")).pass);
    assert!(built("entaild = 1").unwrap_err().to_string().contains("weights.statement.entaild"));
}

#[test]
fn a_figure_that_the_evidence_lacks_fails_grounding_whatever_the_model_says() {
    let case = case("unused").with_context(["Returns are accepted for 2 weeks after delivery."]);
    let is_grounded = |text| score(AGREES, &case, text).checks["grounding"].passed();
    assert!(is_grounded("Returns are accepted for 14 days after delivery."));
    assert!(!is_grounded("Returns are accepted for 15 days after delivery."));
}
