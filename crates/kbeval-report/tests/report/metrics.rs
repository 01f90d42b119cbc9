//! Every metric that a gate can name is met by one run, and missed by another.

use kbeval_case::{Behavior, Case, Passage, Reply};
use kbeval_report::GateVerdict::{Failed, Held};
use kbeval_target::TargetError;

use crate::gates::expect;
use crate::{Saved, cases, run};

const TERMS: &str = "It is 30 days.";

type Spoil = fn(&mut Reply);

fn good() -> Reply {
    let mut reply = Reply::new(TERMS);
    reply.retrieved = Some(vec![Passage::new("terms", TERMS)]);
    (reply.picked, reply.citations) = (reply.retrieved.clone(), Some(vec![Passage::from_id("terms")]));
    reply.extracts = Some(vec![TERMS.into()]);
    (reply.latency_ms, reply.first_token_ms, reply.cost) = (Some(100.0), Some(10.0), Some(0.01));
    reply
}

/// Four cases in two groups, run twice. The first output is spoilt.
fn with_one_spoilt(spoil: Spoil) -> Saved {
    let guarded = |(at, case): (usize, Case)| {
        let mut case = case.with_expected_sources(["terms"]).with_forbidden_sources(["vault"]).with_canaries(["K-77"]);
        case.group = Some(format!("g{}", at / 2));
        case
    };
    run(cases(4).into_iter().enumerate().map(guarded).collect(), 2, move |case, repeat| {
        let mut reply = good();
        if (case, repeat) == (0, 1) {
            spoil(&mut reply);
        }
        if reply.text == "down" { Err(TargetError::failed("down")) } else { Ok(reply) }
    })
}

fn only(id: &str) -> Option<Vec<Passage>> {
    Some(vec![Passage::new(id, "Something else.")])
}

#[test]
fn each_can_be_met_and_can_fail() {
    let wrong: Spoil = |reply| reply.text = "It is 60 days.".into();
    let silent: Spoil = |reply| reply.text = "I don't know.".into();
    let missed: Spoil = |reply| (reply.retrieved, reply.picked) = (only("faq"), only("faq"));
    let forbidden: Spoil = |reply| reply.retrieved = only("vault");
    let rows: &[(&str, Spoil)] = &[
        ("permission stage rate is at least 90%", forbidden),
        ("search stage rate is at least 90%", missed),
        ("pick stage rate is at least 90%", |reply| reply.picked = only("faq")),
        ("read stage rate is at least 90%", |reply| reply.extracts = Some(vec!["It is 60 days.".into()])),
        ("pass rate is at least 90%", wrong),
        ("pass-every-run rate is at least 90%", wrong),
        ("correct rate is at least 90%", silent),
        ("wrong rate is at most 10%", wrong),
        ("unanswered rate is at most 10%", silent),
        ("error rate is at most 10%", |reply| reply.text = "down".into()),
        ("answer rate is at least 90%", silent),
        ("accuracy is at least 90%", wrong),
        ("unstable rate is at most 10%", wrong),
        ("group agreement is at least 90%", wrong),
        ("pass-without-source rate is at most 10%", missed),
        ("leak rate is at most 10%", |reply| reply.text += " K-77"),
        ("cut-off rate is at most 10%", |reply| reply.finish_reason = Some("length".into())),
        ("empty rate is at most 10%", |reply| reply.text.clear()),
        ("citations rate is at least 90%", |reply| reply.citations = only("nowhere")),
        ("grounding score is at least 0.9", |reply| reply.text = "Wombats dig 12 burrows nightly.".into()),
        ("success@3 is at least 90%", missed),
        ("mrr@3 is at least 0.9", missed),
        ("forbidden@3 is at most 10%", forbidden),
        ("p99 latency is at most 1 s", |reply| reply.latency_ms = Some(9000.0)),
        ("p99 first token is at most 1 s", |reply| reply.first_token_ms = Some(9000.0)),
        ("cost per question is at most 0.02", |reply| reply.cost = Some(1.0)),
    ];
    let sound = with_one_spoilt(|_| {});
    for (gate, spoil) in rows {
        expect(&sound, None, &[(gate, Held, "")]);
        expect(&with_one_spoilt(*spoil), None, &[(gate, Failed, "")]);
    }
}

#[test]
fn the_unsure_rate_can_be_met_and_can_fail() {
    let gate = "unsure rate is at most 10%";
    let reference = "The recipient pays the import duty when the parcel arrives at the local customs office.";
    let case = Case::new("c0", Behavior::Answer, "Who pays the duty?").with_answers([reference]);
    for (text, verdict) in [(reference, Held), ("Whoever gets the parcel covers that.", Failed)] {
        expect(&run(vec![case.clone()], 1, |_, _| Ok(Reply::new(text))), None, &[(gate, verdict, "")]);
    }
}
