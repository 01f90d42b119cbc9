//! Ship or hold.

use std::fmt;

use kbeval_run::{Run, RunError, RunStatus};
use serde::Serialize;

use super::evaluate::Judge;
use super::{Claim, Gates, Limit, Measure};
use crate::compare::Pairing;
use crate::format::{count, percent, rate};
use crate::measures::Measures;
use crate::metric::Share;

/// The share of outputs that may be errors, unless a gate on the whole run's error rate says otherwise.
pub(super) const TOLERATED_ERRORS: f64 = 0.05;

/// What the gates say of a release.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Release {
    /// There are gates, all held, and the run is sound.
    Ship,
    /// A gate did not hold, or the run cannot be trusted.
    Hold,
    /// Nobody has said what is good enough.
    NoGates,
}

/// What became of one gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GateVerdict {
    /// The run meets it.
    Held,
    /// It does not, or that cannot be measured.
    Failed,
    /// The cases so far do not contradict it, and are too few to show it. This holds a release too.
    TooFewCases,
}

impl fmt::Display for GateVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Held => "held",
            Self::Failed => "FAILED",
            Self::TooFewCases => "TOO FEW CASES",
        })
    }
}

/// One gate, checked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GateResult {
    /// The gate as it was written.
    pub gate: String,
    /// What became of it.
    pub verdict: GateVerdict,
    /// What was measured, in words.
    pub reason: String,
    /// Where cases are too few, how many would do if the results stayed as they are.
    pub cases_needed: Option<u64>,
}

/// Whether a run may ship, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Decision {
    /// The answer.
    pub release: Release,
    /// Each gate, in order.
    pub gates: Vec<GateResult>,
    /// What is wrong with the run itself, such as being unfinished. With gates, any of these holds the release.
    pub faults: Vec<String>,
    /// How the gates differ from those recorded before the first call, if they do.
    pub gates_changed: Option<String>,
    /// For a smoke test, how many cases were run and how many the whole set has. The answer is about those alone.
    pub subset: Option<(u64, u64)>,
}

impl Decision {
    pub(crate) fn new(
        gates: &Gates,
        measures: &Measures<'_>,
        baseline: Option<&Pairing<'_>>,
    ) -> Result<Self, RunError> {
        let own_tolerance = gates.0.iter().filter_map(|gate| match gate.claim {
            Claim::Threshold { measure: Measure::Share(Share::Error), limit: Limit { value, is_floor: false, .. } }
                if gate.slice.is_empty() =>
            {
                Some(value)
            }
            _ => None,
        });
        let tolerance = own_tolerance.reduce(f64::min).unwrap_or(TOLERATED_ERRORS);
        let baseline = match baseline {
            Some(pairing) => Some((pairing, unsoundness(pairing.before.run)?)),
            None => None,
        };
        let judge = Judge { measures, baseline, tolerance };
        let results: Vec<GateResult> = gates.0.iter().map(|gate| judge.check(gate)).collect();
        let mut faults = unsoundness(measures.run)?;
        faults.extend(too_many_errors(measures, &measures.select(|_| true), tolerance));
        let release = match () {
            () if gates.is_empty() => Release::NoGates,
            () if faults.is_empty() && results.iter().all(|result| result.verdict == GateVerdict::Held) => {
                Release::Ship
            }
            () => Release::Hold,
        };
        let subset = measures.run.manifest().subset_of.map(|all| (measures.run.cases().len() as u64, all));
        Ok(Self { release, gates: results, faults, subset, gates_changed: changes(gates, measures.run) })
    }

    /// The answer and its main reason, in a line.
    pub fn headline(&self) -> String {
        let (word, why) = self.word_and_why();
        format!("{}: {why}", word.to_uppercase())
    }

    pub(crate) fn word_and_why(&self) -> (&'static str, String) {
        let with = |verdict| self.gates.iter().filter(|gate| gate.verdict == verdict).count();
        let (failed, few, all) =
            (with(GateVerdict::Failed), with(GateVerdict::TooFewCases), count(self.gates.len(), "gate"));
        let (word, why): (_, String) = match (self.release, failed, few) {
            (Release::NoGates, ..) => ("No gates set", "this run says nothing about shipping".into()),
            (Release::Ship, ..) => ("Ship", format!("{} of {all} held", self.gates.len())),
            (_, 0, 0) => ("Hold", "the run cannot be trusted".into()),
            (_, _, 0) => ("Hold", format!("{failed} of {all} failed")),
            (_, 0, _) => ("Hold", format!("there are too few cases for {few} of {all}")),
            _ => ("Hold", format!("{failed} of {all} failed, and there are too few cases for {few} more")),
        };
        (
            word,
            self.subset.iter().fold(why, |why, (run, all)| format!("{why}, on a subset of only {run} of {all} cases")),
        )
    }
}

/// Why a run's figures cannot be taken at their word.
pub(crate) fn unsoundness(run: &Run) -> Result<Vec<String>, RunError> {
    if run.manifest().status != RunStatus::Complete {
        return Ok(vec!["it is unfinished; run the same command again to resume it".into()]);
    }
    Ok(kbeval_run::verify(run.folder())?
        .into_iter()
        .map(|fault| format!("it does not match its checksums: {fault}"))
        .collect())
}

pub(super) fn too_many_errors(measures: &Measures<'_>, cases: &[u32], tolerance: f64) -> Option<String> {
    let errors = measures
        .rate(&Share::Error, cases)
        .filter(|errors| errors.interval.estimate > tolerance + super::evaluate::ROUNDING)?;
    Some(format!("too many outputs are errors: {}, where {} is tolerated", rate(&errors), percent(tolerance)))
}

fn changes(gates: &Gates, run: &Run) -> Option<String> {
    let Ok(recorded) = Gates::recorded(run) else {
        return Some("The gates that were recorded with the run cannot be read.".into());
    };
    let only_in = |these: &Gates, those: &Gates, verb: &str| {
        let is_new = |gate: &&super::Gate| {
            !those.0.iter().any(|other| (&other.slice, &other.claim) == (&gate.slice, &gate.claim))
        };
        let listed: Vec<String> = these.0.iter().filter(is_new).map(|gate| format!("\"{}\"", gate.sentence)).collect();
        (!listed.is_empty()).then(|| format!(" {verb}: {}.", listed.join(", ")))
    };
    let changes: String =
        [only_in(gates, &recorded, "Added"), only_in(&recorded, gates, "Removed")].into_iter().flatten().collect();
    (!changes.is_empty()).then(|| format!("The gates were changed after the run began.{changes}"))
}
