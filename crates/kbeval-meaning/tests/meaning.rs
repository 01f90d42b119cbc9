//! The default model, which is downloaded.

use std::sync::LazyLock;

use kbeval_case::{Behavior, Case, Contract, Reply};
use kbeval_meaning::{Deberta, Precision};
use kbeval_score::{EntailmentModel, Pair, Rubric};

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
        ("Can I bring my dog?", "No", "Pets are not allowed in the building.", true),
        ("Can I bring my dog?", "No", "Dogs are welcome in the building.", false),
    ] {
        let case = Case::new("c", Behavior::Answer, question).with_answers([reference]);
        assert_eq!(rubric.score(&case, &Reply::new(text)).pass, passes, "{text}");
    }
}
