//! The edges at which a gate's answer turns.

use kbeval_case::{Case, Contract, Correction, Corrections, Passage, Reply};
use kbeval_report::GateVerdict::{Failed, Held, NeedsReview, TooFewCases};
use kbeval_run::Runner;
use kbeval_score::Rubric;
use kbeval_target::{TargetError, from_fn};

use crate::gates::{check, expect};
use crate::{Saved, cases, reply, run};

fn with_costs(costs: &[f64]) -> Saved {
    run(cases(costs.len()), 1, |case, _| {
        let mut reply = reply(true)?;
        reply.cost = Some(costs[case]);
        Ok(reply)
    })
}

#[test]
fn a_mean_is_surely_within_its_limit_only_if_its_interval_is() {
    // The mean is 2, and its interval reaches 3.837.
    let varied = with_costs(&[1.0, 1.0, 3.0, 3.0]);
    expect(
        &varied,
        None,
        &[
            ("cost per question is surely at most 3.9", Held, ""),
            ("cost per question is surely at most 3", TooFewCases, "14 cases would do"),
            ("cost per question is surely at most 2.5", TooFewCases, "55 cases would do"),
            ("cost per question is surely at most 2", Failed, ""),
            ("cost per question is surely at most 1.9", Failed, ""),
        ],
    );
    let gate = "cost per question is surely at most 1.5";
    expect(&with_costs(&[1.0]), None, &[(gate, TooFewCases, "gives no interval")]);
    expect(&with_costs(&[1.0, 1.0]), None, &[(gate, Held, "")]);
}

#[test]
fn a_mean_that_meets_its_limit_but_for_rounding_meets_it() {
    expect(&with_costs(&[0.1, 0.2]), None, &[("cost per question is at most 0.15", Held, "")]);
}

#[test]
fn nothing_broke_says_nothing_where_nothing_ever_passed() {
    let failing = || run(cases(3), 1, |_, _| reply(false));
    expect(&failing(), Some(&failing()), &[("no case that always passed now fails", Failed, "always passed there")]);
}

#[test]
fn a_slice_or_a_sample_is_compared_with_its_own_part_of_the_baseline() {
    let mut set = cases(20);
    set.iter_mut().take(2).for_each(|case| case.tags = vec!["few".into()]);
    let (whole, gate) = (run(set.clone(), 1, |_, _| reply(true)), "no case that always passed now fails");
    expect(&run(set.clone(), 1, |_, _| reply(true)), Some(&whole), &[(&format!("{gate} for tag few"), Held, "0 of 2")]);

    let (folder, rubric) = (tempfile::tempdir().unwrap(), Rubric::new(Contract::plain()).unwrap());
    let sample =
        Runner::new(&rubric).subset_of(20).run(set[..10].to_vec(), &from_fn("test", |_| reply(true)), folder.path());
    let sample = Saved(sample.unwrap(), folder);
    expect(&sample, Some(&whole), &[(gate, Held, "0 of 10")]);
    expect(&whole, Some(&sample), &[(gate, Failed, "only 10 of these 20")]);
}

#[test]
fn a_case_that_reports_no_search_cannot_clear_what_is_forbidden() {
    let guarded: Vec<Case> = cases(4).into_iter().map(|case| case.with_forbidden_sources(["vault"])).collect();
    let saved = run(guarded, 1, |case, _| {
        let mut reply = Reply::new("It is 30 days.");
        reply.citations = Some(vec![Passage::from_id("terms")]);
        reply.retrieved = (case > 0).then(|| vec![Passage::from_id("terms")]);
        Ok(reply)
    });
    let result = check(&saved, None, "forbidden@3 is at most 50%");
    assert_eq!((result.verdict, result.coverage.unwrap().measured), (Failed, 3));
}

#[test]
fn a_ceiling_counts_what_was_left_out_against_itself() {
    let sourced: Vec<Case> = cases(10).into_iter().map(|case| case.with_expected_sources(["terms"])).collect();
    let saved = run(sourced, 1, |case, _| {
        let mut reply = reply(true)?;
        reply.retrieved = (case >= 2).then(|| vec![Passage::from_id(if case < 5 { "faq" } else { "terms" })]);
        Ok(reply)
    });
    expect(
        &saved,
        None,
        &[
            ("pass-without-source rate is at most 50%", Held, ""),
            ("pass-without-source rate is at most 45%", Failed, "2 of 10 outputs"),
        ],
    );
}

#[test]
fn a_stage_is_not_missed_where_a_case_gives_it_nothing_to_find() {
    let mut set = cases(10);
    set[0] = set[0].clone().with_expected_sources(["terms"]);
    let saved = run(set, 1, |_, _| {
        let mut reply = reply(true)?;
        reply.retrieved = Some(vec![Passage::from_id("terms")]);
        Ok(reply)
    });
    expect(&saved, None, &[("search stage rate is at least 90%", Held, "1/1")]);
}

#[test]
fn errors_may_reach_their_tolerance_and_not_pass_it() {
    let with_errors = |count: usize| {
        let mut set = cases(40);
        set.iter_mut().take(20).for_each(|case| case.tags = vec!["first".into()]);
        run(set, 1, move |case, _| if case < count { Err(TargetError::failed("down")) } else { reply(true) })
    };
    let gate = "pass rate is at least 50% for tag first";
    expect(&with_errors(1), None, &[(gate, Held, ""), ("error rate is at most 5% for tag first", Held, "")]);
    expect(&with_errors(2), None, &[(gate, Failed, "too many"), ("error rate is at most 10% for tag first", Held, "")]);
}

#[test]
fn new_failures_are_asked_about_where_only_the_baseline_was_corrected() {
    let (gate, loose) = ("no case that always passed now fails", "For a moon's turn.");
    let with = |first: &'static str, is_rest_right: bool| {
        let Saved(run, folder) =
            run(
                cases(3),
                1,
                |case, _| if case == 0 { Ok(Reply::new(first)) } else { reply(is_rest_right || case == 1) },
            );
        Saved(run.with_corrections(Corrections::new(vec![Correction::new("c0", loose, true)]).unwrap()), folder)
    };
    let before = with(loose, true);
    expect(&with("Until the moon is back.", true), Some(&before), &[(gate, NeedsReview, "about 1 rating")]);
    expect(&with("Until the moon is back.", false), Some(&before), &[(gate, NeedsReview, "about 2 ratings")]);
    expect(&with(loose, true), Some(&before), &[(gate, Held, "0 of 3")]);
}

#[test]
fn no_rating_is_asked_for_where_the_gate_is_met_either_way() {
    let with = |first: &'static str| {
        let Saved(run, folder) =
            run(cases(40), 1, |case, _| if case == 0 { Ok(Reply::new(first)) } else { reply(true) });
        Saved(run.with_corrections(Corrections::new(vec![Correction::new("c0", "A moon.", true)]).unwrap()), folder)
    };
    expect(&with("One lunar turn."), Some(&with("A moon.")), &[("no regression beyond 30 points", Held, "")]);
}

#[test]
fn an_error_counts_once_against_the_error_rate() {
    let saved = run(
        cases(10),
        2,
        |case, repeat| if case < 2 && repeat == 1 { Err(TargetError::failed("down")) } else { reply(true) },
    );
    expect(&saved, None, &[("error rate is at most 10%", Held, "2/20")]);
}
