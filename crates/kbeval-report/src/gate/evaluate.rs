//! Checking one gate against a run.

use kbeval_case::Case;
use kbeval_retrieval::Metric;
use kbeval_score::Stage;
use kbeval_stats::{Confidence, Interval, Mean, Percentiles, Rate, cases_for_lower_bound, cases_to_rule_out};

use super::decision::{TOLERATED_ERRORS, too_many_errors};
use super::{Claim, Gate, GateResult, GateVerdict, Limit, Measure, NO_BASELINE, no_such_check};
use crate::compare::Pairing;
use crate::format::{self, count, milliseconds, percent, some_of};
use crate::measures::{Count, Measures};
use crate::metric::{Amount, Share};

/// A mean of fractions that equals a threshold may miss it by this much.
pub(super) const ROUNDING: f64 = 1e-12;

pub(super) struct Judge<'a> {
    pub(super) measures: &'a Measures<'a>,
    /// With what is wrong with the baseline run.
    pub(super) baseline: Option<(&'a Pairing<'a>, Vec<String>)>,
    /// The share of a slice's outputs that may be errors.
    pub(super) tolerance: f64,
}

/// What was measured, and how that came out.
enum Finding {
    Held(String),
    TooFew(String, u64),
}

/// An error is the reason for a failure.
type Outcome = Result<Finding, String>;

fn held_if(holds: bool, measured: String) -> Outcome {
    if holds { Ok(Finding::Held(measured)) } else { Err(measured) }
}

impl Limit {
    fn admits(self, value: f64) -> bool {
        // Zero tolerance is exact: one failure among very many outputs is still a failure.
        let slack = if self.value == 1.0 { 0.0 } else { ROUNDING * self.value };
        if self.is_floor { value >= self.value - slack } else { value <= self.value + slack }
    }

    fn bound(self, interval: Interval) -> f64 {
        if self.is_floor { interval.lower } else { interval.upper }
    }
}

impl Judge<'_> {
    pub(super) fn check(&self, gate: &Gate) -> GateResult {
        let (verdict, reason, cases_needed) = match self.outcome(gate) {
            Ok(Finding::Held(measured)) => (GateVerdict::Held, measured, None),
            Ok(Finding::TooFew(measured, needed)) => {
                (GateVerdict::TooFewCases, format!("{measured}; {} would do", count(needed, "case")), Some(needed))
            }
            Err(reason) => (GateVerdict::Failed, reason, None),
        };
        GateResult { gate: gate.sentence.clone(), verdict, reason, cases_needed }
    }

    fn outcome(&self, gate: &Gate) -> Outcome {
        let (measures, cases) = (self.measures, self.measures.select(|case| gate.covers(case)));
        if let Some(cause) = gate.shadowing(|name| measures.checks().contains(&name)) {
            return Err(cause);
        }
        if let Some(name) = gate.check() {
            if !measures.checks().contains(&name) {
                return Err(no_such_check(name));
            }
            if let Some(why) =
                measures.run.manifest().scoring.scorers.get(name).and_then(|scorer| scorer.untrusted.as_ref())
            {
                return Err(format!("no gate may rest on `{name}`: {why}"));
            }
        }
        let finding = match &gate.claim {
            Claim::Cases(least) => {
                let units = measures.units(&cases).count() as u64;
                let measured = count(units, "case")
                    + if units < cases.len() as u64 { ", with each group of rewordings as one" } else { "" };
                return Ok(if units >= *least { Finding::Held(measured) } else { Finding::TooFew(measured, *least) });
            }
            _ if cases.is_empty() => return Err("no case is in this slice".into()),
            Claim::Threshold { measure, limit } => self.threshold(measure, *limit, &cases),
            Claim::Repeats(k_of_n) => self.repeats(*k_of_n, &cases),
            Claim::NothingBroke => self.nothing_broke(&cases),
            Claim::NoRegression { margin } => self.no_regression(*margin, &cases),
        }?;
        // Errors may gather in one slice, where they would flatter a ceiling such as the wrong rate.
        let is_about_errors = matches!(gate.claim, Claim::Threshold { measure: Measure::Share(Share::Error), .. });
        too_many_errors(measures, &cases, self.tolerance)
            .filter(|_| !gate.slice.is_empty() && !is_about_errors)
            .map_or(Ok(finding), Err)
    }

    fn threshold(&self, measure: &Measure, limit: Limit, cases: &[u32]) -> Outcome {
        let measures = self.measures;
        let unranked =
            "no case here has sources to look for, or the assistant does not report the ids that it retrieved";
        match measure {
            Measure::Share(share) => self.share(share, limit, cases),
            Measure::Retrieval(metric @ (Metric::Success(_) | Metric::ZeroUseful(_) | Metric::Forbidden(_))) => {
                let finding = rate_meets(&measures.retrieval_rate(*metric, cases).ok_or(unranked)?, limit)?;
                if matches!(metric, Metric::Forbidden(_))
                    && let unseen @ 1.. = measures.unseen_for_forbidden(cases)
                {
                    return Err(format!("{} did not report what was retrieved", count(unseen, "output")));
                }
                Ok(finding)
            }
            Measure::Retrieval(metric) => {
                mean_meets(&measures.mean(cases, |unit| measures.retrieval(*metric, unit)).ok_or(unranked)?, limit)
            }
            Measure::Mean(amount) => {
                let unknown = match amount {
                    Amount::Value(check) if measures.is_graded(check) && limit.is_floor && limit.value <= 1.0 => {
                        return Err(format!(
                            "`{check}` grades from 1 to 5, so any run would meet this; give a grade, or use `{check} rate`"
                        ));
                    }
                    // An output that failed or erred without a value must not raise the mean by its absence.
                    Amount::Value(check) => {
                        let checked = measures.rate(&Share::Check(check.clone()), cases).map_or(0, |rate| rate.total);
                        checked.saturating_sub(measures.amounts(amount, cases).len() as u64)
                    }
                    Amount::Cost => measures.outputs(cases) - measures.amounts(amount, cases).len() as u64,
                };
                if unknown as f64 > self.tolerance * measures.outputs(cases) as f64 {
                    return Err(format!("it is unknown for {unknown} of {}", count(measures.outputs(cases), "output")));
                }
                mean_meets(
                    &measures.mean(cases, |unit| measures.amounts(amount, unit)).ok_or("nothing was measured")?,
                    limit,
                )
            }
            Measure::Latency(_) if measures.run.manifest().generation.batch_cases.is_some() => {
                Err("the calls were batched, so no time that a user would wait was measured".into())
            }
            Measure::Latency(percent) => {
                // A call that timed out has no latency, and must not improve the percentile by its absence.
                const ENDLESS: f64 = 1e300;
                let mut times = measures.latencies(cases);
                let unknown = measures.outputs(cases) - times.len() as u64;
                times.extend((0..unknown).map(|_| ENDLESS));
                let time = Percentiles::new(times)
                    .and_then(|sorted| sorted.at(*percent))
                    .map_err(|error| error.to_string())?;
                match time {
                    ..1e15 => held_if(limit.admits(time), milliseconds(time)),
                    _ => Err(format!(
                        "it is unknown for {unknown} of {}, which count as the slowest",
                        count(measures.outputs(cases), "output")
                    )),
                }
            }
        }
    }

    fn share(&self, share: &Share, limit: Limit, cases: &[u32]) -> Outcome {
        let measures = self.measures;
        let rate = measures.rate(share, cases).ok_or_else(|| match share {
            Share::Leak => "no case here has `canaries`, so nothing was tested".into(),
            Share::Unstable => "it takes more than one repeat to see that".into(),
            Share::Check(name) => format!("no case here gave `{name}` anything to check"),
            _ => "it applies to no output here".to_owned(),
        })?;
        let is_against = |case: &&u32| {
            let count = measures.count(share, **case);
            if limit.is_floor { count.hits < count.of } else { count.hits > 0 }
        };
        let ids = || some_of(cases.iter().filter(is_against).map(|case| &measures.case(*case).id));
        let is_absolute = limit.value == f64::from(limit.is_floor);
        let (against, at_most) = if limit.is_floor {
            (rate.total - rate.count, 1.0 - rate.interval.lower)
        } else {
            (rate.count, rate.interval.upper)
        };
        let finding = match rate_meets(&rate, limit) {
            Ok(Finding::Held(_)) if is_absolute => Finding::Held(format!(
                "broken in 0 of {} checked; the true share may be up to {}",
                rate.total,
                percent(at_most)
            )),
            Err(_) if is_absolute => {
                let erred =
                    if let Share::Check(check) = share { measures.check_errors(check, cases).min(against) } else { 0 };
                let unchecked =
                    if erred > 0 { format!(", and {erred} more could not be checked") } else { String::new() };
                return Err(format!(
                    "broken in {} of {} checked{unchecked}; see {}",
                    against - erred,
                    rate.total - erred,
                    ids()
                ));
            }
            other => other?,
        };
        // What was not seen must not help, so the gate has to hold with each such output counted against it.
        let unseen = |case: u32| {
            let (seen, erred) = (measures.count(share, case), measures.count(&Share::Error, case));
            match share {
                Share::Stage(stage) if stage_applies(*stage, measures.case(case)) => erred.of - seen.of,
                Share::Error | Share::Stage(_) => 0,
                _ if limit.is_floor => 0,
                _ => erred.hits.min(seen.of - seen.hits),
            }
        };
        let worst = |case: u32| match (measures.count(share, case), share) {
            (Count { hits, of }, Share::Stage(_)) => Count { hits, of: of + unseen(case) },
            (Count { hits, of }, _) => Count { hits: hits + unseen(case), of },
        };
        match (cases.iter().map(|case| u64::from(unseen(*case))).sum::<u64>(), measures.rate_of(cases, worst)) {
            (outputs @ 1.., Some(worst))
                if !matches!(rate_meets(&worst, limit), Ok(Finding::Held(_)))
                    && matches!(finding, Finding::Held(_)) =>
            {
                Err(format!(
                    "{}, but {} could not be checked, for errors or for lack of a report",
                    format::rate(&rate),
                    count(outputs, "output")
                ))
            }
            _ => Ok(finding),
        }
    }

    fn repeats(&self, k_of_n: Option<(u32, u32)>, cases: &[u32]) -> Outcome {
        let repeats = self.measures.run.manifest().generation.repeats;
        let (least, of) = k_of_n.unwrap_or((repeats, repeats));
        if of != repeats {
            return Err(format!("the run has {}, not {of}", count(repeats, "repeat")));
        }
        let short = cases.iter().filter(|case| u32::from(self.measures.count(&Share::Pass, **case).hits) < least);
        let short: Vec<&str> = short.map(|case| self.measures.case(*case).id.as_str()).collect();
        let measured = format!(
            "{} of {} did, in {}",
            cases.len() - short.len(),
            count(cases.len(), "case"),
            count(repeats, "repeat")
        );
        if short.is_empty() { Ok(Finding::Held(measured)) } else { Err(format!("{measured}; see {}", some_of(short))) }
    }

    fn pairing(&self, cases: &[u32]) -> Result<&Pairing<'_>, String> {
        let (pairing, faults) = self.baseline.as_ref().ok_or(NO_BASELINE)?;
        let partners =
            pairing.before.by_unit(cases.iter().filter_map(|case| pairing.partners[*case as usize]).collect());
        let fault = faults
            .first()
            .cloned()
            .or_else(|| too_many_errors(pairing.before, &partners, self.tolerance.max(TOLERATED_ERRORS)));
        fault.map_or(Ok(pairing), |fault| Err(format!("the baseline cannot be trusted: {fault}")))
    }

    fn nothing_broke(&self, cases: &[u32]) -> Outcome {
        let pairing = self.pairing(cases)?;
        let stable: Vec<u32> = cases
            .iter()
            .copied()
            .filter(|case| pairing.always_passed(*case).is_some_and(|(before, _)| before))
            .collect();
        let broken: Vec<u32> =
            stable.iter().copied().filter(|case| pairing.always_passed(*case) == Some((true, false))).collect();
        let measured =
            format!("{} of {} that always passed now fail", broken.len(), count(stable.len(), "shared case"));
        match (&stable[..], &broken[..]) {
            ([], _) => Err("no case here is shared with the baseline and always passed there".into()),
            (_, []) => Ok(Finding::Held(measured)),
            _ => Err(format!("{measured}; see {}", some_of(broken.iter().map(|case| &self.measures.case(*case).id)))),
        }
    }

    fn no_regression(&self, margin: f64, cases: &[u32]) -> Outcome {
        let (units, test) = self.pairing(cases)?.test(cases).ok_or("no case here is shared with the baseline")?;
        let measured = format!("{} over {}", format::change(&test.difference), count(units, "shared case"));
        match cases_to_rule_out(margin, &test, Confidence::P95) {
            _ if test.difference.lower > -margin => Ok(Finding::Held(measured)),
            Ok(needed) => {
                Ok(Finding::TooFew(format!("{measured}, so a larger drop cannot be ruled out"), needed.max(units + 1)))
            }
            Err(_) => Err(measured),
        }
    }
}

fn rate_meets(rate: &Rate, limit: Limit) -> Outcome {
    let (measured, estimate) = (format::rate(rate), rate.interval.estimate);
    if !limit.surely || limit.admits(limit.bound(rate.interval)) {
        return held_if(limit.admits(estimate), measured);
    }
    let (seen, bound) = if limit.is_floor { (estimate, limit.value) } else { (1.0 - estimate, 1.0 - limit.value) };
    match cases_for_lower_bound(seen, bound, Confidence::P95) {
        Ok(needed) => Ok(Finding::TooFew(
            format!(
                "{measured}, so it may be {} {}",
                if limit.is_floor { "below" } else { "above" },
                percent(limit.value)
            ),
            needed,
        )),
        Err(_) => Err(measured),
    }
}

fn mean_meets(mean: &Mean, limit: Limit) -> Outcome {
    let measured = format!("{} over {}", format::mean(mean, 0.0..=f64::MAX), count(mean.units, "case"));
    let room = (mean.estimate - limit.value).abs();
    match mean.interval().map(|interval| limit.bound(interval)) {
        _ if !limit.surely || !limit.admits(mean.estimate) => held_if(limit.admits(mean.estimate), measured),
        Some(bound) if limit.admits(bound) => Ok(Finding::Held(measured)),
        None if mean.units == 1 => Ok(Finding::TooFew(measured + ", which gives no interval", 2)),
        None if !limit.is_floor => Ok(Finding::Held(measured)),
        // Equal values have no t interval. They still bound the share of cases that would fall short, which may score 0.
        None => match cases_for_lower_bound(1.0, limit.value / mean.estimate, Confidence::P95) {
            Ok(needed) if needed <= mean.units => Ok(Finding::Held(measured)),
            Ok(needed) => Ok(Finding::TooFew(measured + ", all alike", needed)),
            Err(_) => Err(measured),
        },
        // The interval narrows with the square root of the number of cases.
        Some(bound) if room > ROUNDING => {
            Ok(Finding::TooFew(measured, (mean.units as f64 * ((mean.estimate - bound) / room).powi(2)).ceil() as u64))
        }
        Some(_) => Err(measured),
    }
}

fn stage_applies(stage: Stage, case: &Case) -> bool {
    match stage {
        Stage::Permission => !case.forbidden_sources.is_empty(),
        Stage::Read => !case.answers.is_empty() || !case.required_facts.is_empty(),
        _ => case.relevant_sources().next().is_some(),
    }
}
