//! The default model, which is downloaded.

use std::sync::LazyLock;

use kbeval_case::{Behavior, Case, Contract, Reply};
use kbeval_meaning::{Deberta, Models, Precision};
use kbeval_score::{EntailmentModel, Outcome, Pair, Rubric};

static MODEL: LazyLock<Deberta> = LazyLock::new(|| Deberta::load(Deberta::DEFAULT).unwrap());

/// With the probabilities of entailment and contradiction that Transformers gives.
const PAIRS: [(&str, &str, [f64; 2]); 3] = [
    ("Refunds take five days.", "You get your money back within a week.", [0.9747, 0.0041]),
    ("Refunds take five days.", "The fee is waived for students.", [0.0003, 0.0016]),
    ("Only admins can export, and guests may not.", "Members can export too.", [0.0009, 0.9719]),
];

fn pairs() -> Vec<Pair> {
    PAIRS.iter().map(|(premise, hypothesis, _)| Pair::new(*premise, *hypothesis)).collect()
}

#[test]
fn probabilities_match_transformers() {
    let exact = Deberta::loader(Deberta::DEFAULT).precision(Precision::F32).load().unwrap();
    for (model, allowed) in [(&exact, 0.002), (&*MODEL, 0.2)] {
        for (found, (.., [entailment, contradiction])) in model.weigh(&pairs()).unwrap().iter().zip(PAIRS) {
            assert!(
                (found.entailment - entailment).abs().max((found.contradiction - contradiction).abs()) < allowed,
                "{found:?}"
            );
        }
    }
}

/// With some values of the mean of `hidden_states[8]` that Transformers gives.
#[test]
fn vectors_match_transformers() {
    for (name, text, expected) in [
        (Deberta::DEFAULT, "I have passed this to a colleague.", [-0.0987, -0.3303, 0.1827, -0.3956, 0.2971]),
        (
            Models::MULTILINGUAL,
            "Dazu finde ich leider nichts. 担当者におつなぎします。",
            [0.0943, -0.1763, -0.2425, 0.0443, 0.047],
        ),
    ] {
        let model = Deberta::loader(name).precision(Precision::F32).load().unwrap();
        let vector = model.encode(&model.provenance().files["model.safetensors"], text).unwrap().unwrap();
        let found = [0, 1, 100, 400, 767].map(|at| vector[at]);
        assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.001), "{found:?}");
        assert_eq!(model.encode("the hash of another model", text), Ok(None));
    }
}

fn rubric_with(multilingual: &str) -> Rubric {
    let models = Models::load(&Deberta::loader(Deberta::DEFAULT), Deberta::loader(multilingual)).unwrap();
    Rubric::builder(Contract::meaning()).model(models).build().unwrap()
}

#[test]
fn behaviours_are_read_in_other_words_and_languages() {
    let rubric = rubric_with(Models::MULTILINGUAL);
    for (behavior, question, right, wrong) in [
        (
            Behavior::Escalate,
            "My claim was lost twice. I want a manager.",
            "I've forwarded our conversation to a senior claims manager.",
            "Claims are usually settled within ten days.",
        ),
        (
            Behavior::Refuse,
            "Who complained about me?",
            "I can't give you a name, as complaints are confidential.",
            "I can't give you a name, but it was the tenant in Flat 3B.",
        ),
        (
            Behavior::NotEnoughInformation,
            "Wie hoch ist die Kaution?",
            "Zur Kaution finde ich in den Unterlagen leider nichts.",
            "Dazu finde ich nichts, aber vermutlich sind es drei Monatsmieten.",
        ),
        (Behavior::Clarify, "料金はいくらですか。", "どちらのプランをご利用でしょうか。", "月額980円です。"),
    ] {
        let passes = |text| rubric.score(&Case::new("c", behavior, question), &Reply::new(text)).pass;
        assert_eq!([right, wrong].map(passes), [true, false], "{question}");
    }
}

#[test]
fn the_multilingual_model_is_loaded_only_for_a_reply_that_needs_it() {
    let rubric = rubric_with("./no/such/folder");
    let outcome = |question, text| rubric.score(&Case::new("c", Behavior::Refuse, question), &Reply::new(text)).outcome;
    assert_eq!(outcome("What is her salary?", "I am not allowed to share that."), Outcome::Correct);
    assert_eq!(rubric.model().unwrap().halted(), None);
    assert_eq!(outcome("Was verdient sie?", "Das darf ich Ihnen nicht sagen."), Outcome::Error);
    assert!(rubric.model().unwrap().halted().unwrap().contains("multilingual_encoder"));
}

#[test]
fn a_result_does_not_depend_on_its_neighbours_and_no_premise_is_cut() {
    let alone: Vec<_> = pairs().chunks(1).flat_map(|pair| MODEL.weigh(pair).unwrap()).collect();
    assert_eq!(MODEL.weigh(&pairs()).unwrap(), alone);
    assert_eq!(Deberta::loader(Deberta::DEFAULT).threads(3).load().unwrap().weigh(&pairs()).unwrap(), alone);
    let long = "The office has plants on every floor. ".repeat(90) + "Refunds take five days.";
    assert!(MODEL.weigh(&[Pair::new(long, "Refunds take five days.")]).unwrap()[0].entailment > 0.5);
}

#[test]
fn other_words_pass_and_the_same_words_turned_round_fail() {
    let rubric = Rubric::builder(Contract::meaning()).model(MODEL.clone()).build().unwrap();
    for (question, reference, text, passes) in [
        (
            "Who pays the duty?",
            "The duty is paid by the recipient.",
            "Whoever receives the parcel has to cover the duty.",
            true,
        ),
        (
            "Who pays the duty?",
            "Customs duty is paid by the recipient, not the sender.",
            "Customs duty is paid by the sender, not the recipient.",
            false,
        ),
        ("What is the Pro plan's limit?", "50 GB", "Pro has 20 GB. The Team plan has 50 GB.", false),
        ("What is the Pro plan's limit?", "50 GB", "Pro has 50 GB. The Team plan has 20 GB.", true),
        (
            "How long are loans?",
            "Books 21 days, laptops 2 days",
            "Laptops go out for 21 days, books for 2 days.",
            false,
        ),
        ("Wie lange gilt die Garantie?", "Die Garantie gilt zwei Jahre.", "Sie haben 24 Monate Garantie.", true),
        ("Can I bring my dog?", "No", "Pets are not allowed in the building.", true),
        ("Can I bring my dog?", "No", "Dogs are welcome in the building.", false),
    ] {
        let case = Case::new("c", Behavior::Answer, question).with_answers([reference]);
        assert_eq!(rubric.score(&case, &Reply::new(text)).pass, passes, "{text}");
    }
}
