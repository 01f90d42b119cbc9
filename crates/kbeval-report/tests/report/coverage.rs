//! What a gate makes of the outputs that it could not measure.

use kbeval_case::{Case, Passage, Reply};
use kbeval_report::GateVerdict::{Failed, Held};
use kbeval_report::{Gates, Report};
use kbeval_target::TargetError;

use crate::gates::{check, expect};
use crate::{Saved, cases, reply, run};

fn headline(run: &Saved, baseline: Option<&Saved>, gate: &str) -> String {
    Report::new(&run.0, &Gates::parse([gate]).unwrap(), baseline.map(|saved| &saved.0)).unwrap().decision().headline()
}

/// Twenty right replies, of which the first `reporting` give their passage and their cost.
fn with_reports(reporting: usize) -> Saved {
    run(cases(20), 1, |case, _| {
        let mut reply = reply(true)?;
        if case < reporting {
            (reply.retrieved, reply.cost) = (Some(vec![Passage::new("terms", "It is 30 days.")]), Some(0.01));
        }
        Ok(reply)
    })
}

#[test]
fn a_small_gap_is_named_in_the_headline_and_a_larger_one_holds() {
    for gate in ["no grounding failures", "grounding score is at least 0.99", "cost per question is at most 0.02"] {
        assert_eq!(headline(&with_reports(20), None, gate), "SHIP: 1 of 1 gate met");
        let nearly = headline(&with_reports(19), None, gate);
        assert!(nearly.starts_with("SHIP") && nearly.contains("1 of 20 outputs"), "{nearly}");
        expect(&with_reports(18), None, &[(gate, Failed, "2 of 20 outputs")]);
        let coverage = check(&with_reports(1), None, gate).coverage.unwrap();
        assert_eq!((coverage.measured, coverage.applies), (1, 20), "{gate}");
    }
}

#[test]
fn a_gap_that_cannot_change_the_answer_is_passed_over() {
    for gate in ["grounding rate is at least 50%", "grounding score is at least 0.5"] {
        assert_eq!(headline(&with_reports(10), None, gate), "SHIP: 1 of 1 gate met");
        expect(&with_reports(9), None, &[(gate, Failed, "11 of 20 outputs")]);
    }
    let ceiling = "grounding rate is at most 50%";
    let with_failures = |reporting: usize| {
        run(cases(20), 1, |case, _| {
            let mut reply = reply(true)?;
            reply.retrieved = (case < reporting).then(|| vec![Passage::new("terms", "Wombats dig burrows.")]);
            Ok(reply)
        })
    };
    expect(&with_failures(10), None, &[(ceiling, Held, "")]);
    expect(&with_failures(9), None, &[(ceiling, Failed, "11 of 20 outputs")]);
}

#[test]
fn errors_count_against_a_ceiling() {
    let saved = run(cases(100), 1, |case, _| if case < 4 { Err(TargetError::failed("down")) } else { reply(case > 5) });
    expect(
        &saved,
        None,
        &[("wrong rate is at most 6%", Held, ""), ("wrong rate is at most 5%", Failed, "4 of 100 outputs")],
    );
}

#[test]
fn lists_that_are_all_empty_show_no_forbidden_source() {
    let guarded = || cases(4).into_iter().map(|case| case.with_forbidden_sources(["vault"])).collect::<Vec<Case>>();
    let with_passages = |count: usize| {
        run(guarded(), 1, |case, _| {
            let mut reply = Reply::new("It is 30 days.");
            reply.retrieved = Some(if case < count { vec![Passage::from_id("terms")] } else { Vec::new() });
            Ok(reply)
        })
    };
    for gate in ["no forbidden sources", "forbidden@3 is at most 0%", "permission stage rate is at least 50%"] {
        expect(&with_passages(0), None, &[(gate, Failed, "no reply reports any passage")]);
        expect(&with_passages(1), None, &[(gate, Held, "")]);
    }
    assert!(headline(&with_passages(0), None, "no errors").contains("no reply reports any passage"));
}

#[test]
fn a_baseline_must_have_most_of_the_cases_or_be_named() {
    let perfect = |count| run(cases(count), 1, |_, _| reply(true));
    let (now, gate) = (perfect(20), "no case that always passed now fails");
    assert_eq!(headline(&now, Some(&perfect(16)), gate), "SHIP: 1 of 1 gate met");
    for shared in [15, 4] {
        let said = headline(&now, Some(&perfect(shared)), gate);
        assert!(said.starts_with("SHIP") && said.contains(&format!("only {shared} of these 20")), "{said}");
    }
    expect(&now, Some(&perfect(3)), &[(gate, Failed, "only 3 of these 20")]);
    expect(&perfect(16), Some(&now), &[(gate, Held, "")]);
    expect(&perfect(15), Some(&now), &[(gate, Failed, "5 of the baseline's 20 cases were dropped")]);
}

#[test]
fn a_cost_per_question_is_per_question_however_the_cases_are_grouped() {
    let mut set = cases(10);
    set.iter_mut().skip(1).for_each(|case| case.group = Some("large".into()));
    let saved = run(set, 1, |case, _| {
        let mut reply = reply(true)?;
        reply.cost = Some(if case == 0 { 0.0 } else { 1.0 });
        Ok(reply)
    });
    expect(
        &saved,
        None,
        &[("cost per question is at most 0.89", Failed, "0.900"), ("cost per question is at most 0.9", Held, "")],
    );
}
