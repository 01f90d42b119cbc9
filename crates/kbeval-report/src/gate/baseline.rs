//! Gates that compare a run with its baseline.

use std::collections::HashSet;

use kbeval_stats::{Confidence, cases_to_rule_out};

use super::Gate;
use super::result::{Finding, Outcome};
use super::soundness::{TOLERATED_ERRORS, too_many_errors};
use crate::compare::Pairing;
use crate::format::{self, count, some_of};

/// The share of a baseline's cases that may go uncompared, for having been dropped or changed.
const TOLERATED_UNCOMPARED: f64 = 0.2;

pub(super) struct Baseline<'a> {
    pub(super) pairing: &'a Pairing<'a>,
    /// What is wrong with the baseline run.
    pub(super) faults: Vec<String>,
}

impl Baseline<'_> {
    /// Fails unless the baseline is sound, and nearly all of the gate's slice of it is compared.
    pub(super) fn vouch(&self, gate: &Gate, cases: &[u32], tolerance: f64) -> Result<(), String> {
        let Pairing { before, partners, .. } = self.pairing;
        let compared = before.by_unit(cases.iter().filter_map(|case| partners[*case as usize]).collect());
        let errors = || too_many_errors(before, &compared, tolerance.max(TOLERATED_ERRORS));
        if let Some(fault) = self.faults.first().cloned().or_else(errors) {
            return Err(format!("the baseline cannot be trusted: {fault}"));
        }
        let compared: HashSet<u32> = compared.into_iter().collect();
        let all = before.select(|case| gate.covers(case));
        let missed: Vec<&str> =
            all.iter().filter(|case| !compared.contains(case)).map(|case| &*before.case(*case).id).collect();
        if missed.len() as f64 > TOLERATED_UNCOMPARED * all.len() as f64 {
            let (part, whole) = (missed.len(), count(all.len(), "case"));
            return Err(format!(
                "{part} of the baseline's {whole} were dropped or changed, and so not compared; see {}",
                some_of(missed)
            ));
        }
        Ok(())
    }

    pub(super) fn nothing_broke(&self, cases: &[u32]) -> Outcome {
        let pairing = self.pairing;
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
            (_, []) => Ok(Finding::Met(measured)),
            _ => Err(format!("{measured}; see {}", some_of(broken.iter().map(|case| &pairing.after.case(*case).id)))),
        }
    }

    pub(super) fn no_regression(&self, margin: f64, cases: &[u32]) -> Outcome {
        let (units, test) = self.pairing.test(cases).ok_or("no case here is shared with the baseline")?;
        let measured = format!("{} over {}", format::change(&test.difference), count(units, "shared case"));
        match cases_to_rule_out(margin, &test, Confidence::P95) {
            _ if test.difference.lower > -margin => Ok(Finding::Met(measured)),
            Ok(needed) => {
                Ok(Finding::TooFew(format!("{measured}, so a larger drop cannot be ruled out"), needed.max(units + 1)))
            }
            Err(_) => Err(measured),
        }
    }
}
