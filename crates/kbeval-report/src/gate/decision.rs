//! Ship or hold.

use kbeval_run::{Run, RunError};
use serde::Serialize;

use super::baseline::Baseline;
use super::evaluate::Judge;
use super::soundness::{TOLERATED_ERRORS, too_many_errors, unsoundness};
use super::{GateResult, GateVerdict, Gates, caveats};
use crate::ReportError;
use crate::compare::Pairing;
use crate::format::count;
use crate::measures::Measures;
use crate::metric::Share;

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
    /// What the answer would be without people's corrections, where they changed any verdict.
    pub uncorrected: Option<Release>,
    /// What else weakens the answer, such as an uncalibrated judge. The [headline](Self::headline) has them all.
    pub caveats: Vec<String>,
    /// What was noticed about the input, the target or the gates that may bear on the answer.
    pub warnings: Vec<String>,
}

impl Decision {
    pub(crate) fn new(gates: &Gates, measures: &Measures<'_>, pairing: Option<&Pairing<'_>>) -> Result<Self, RunError> {
        let run = measures.run;
        let tolerance = gates.tolerated_errors().unwrap_or(TOLERATED_ERRORS);
        let baseline = match pairing {
            Some(pairing) => Some(Baseline { pairing, faults: unsoundness(pairing.before.run)? }),
            None => None,
        };
        let judge = Judge { measures, baseline, tolerance };
        let results: Vec<GateResult> = gates.0.iter().map(|gate| judge.check(gate)).collect();
        let mut faults = unsoundness(run)?;
        faults.extend(too_many_errors(measures, &measures.select(|_| true), tolerance));
        let release = if gates.is_empty() {
            Release::NoGates
        } else if faults.is_empty() && results.iter().all(|result| result.verdict == GateVerdict::Held) {
            Release::Ship
        } else {
            Release::Hold
        };
        Ok(Self {
            release,
            gates: results,
            faults,
            gates_changed: changes(gates, run),
            subset: run.manifest().subset_of.map(|all| (run.cases().len() as u64, all)),
            uncorrected: None,
            caveats: caveats::caveats(measures, pairing.map(|pairing| pairing.before.run)),
            warnings: caveats::warnings(gates, run),
        })
    }

    /// Says what people's corrections did, if they changed any verdict of the run or of its baseline.
    pub(crate) fn weigh_corrections(
        &mut self,
        gates: &Gates,
        measures: &Measures<'_>,
        before: Option<&Measures<'_>>,
    ) -> Result<(), ReportError> {
        let corrected = |measures: &Measures<'_>| {
            measures.rate(&Share::Corrected, &measures.select(|_| true)).map_or(0, |rate| rate.count)
        };
        let (own, of_baseline) = (corrected(measures), before.map_or(0, corrected));
        if own + of_baseline == 0 {
            return Ok(());
        }
        let without = |measures: &Measures<'_>| measures.run.clone().with_corrections(Default::default());
        let (run, baseline) = (without(measures), before.map(without));
        let (after, before) = (Measures::read(&run)?, baseline.as_ref().map(Measures::read).transpose()?);
        let pairing = before.as_ref().map(|before| Pairing::new(before, &after)).transpose()?;
        let uncorrected = Self::new(gates, &after, pairing.as_ref())?.release;
        let and_baseline =
            if of_baseline > 0 { format!(" here and {of_baseline} in the baseline") } else { String::new() };
        let effect = if uncorrected == self.release { "did not change" } else { "changed" };
        self.caveats.insert(
            0,
            format!("people corrected {}{and_baseline}, which {effect} the decision", count(own, "verdict")),
        );
        self.uncorrected = Some(uncorrected);
        Ok(())
    }

    /// The answer, its main reason and whatever weakens it, in a line.
    pub fn headline(&self) -> String {
        let (word, why) = self.word_and_why();
        format!("{}: {why}", word.to_uppercase())
    }

    pub(crate) fn word_and_why(&self) -> (&'static str, String) {
        let with = |verdict| self.gates.iter().filter(|gate| gate.verdict == verdict).count();
        let all = count(self.gates.len(), "gate");
        let (word, mut why) = match (self.release, with(GateVerdict::Failed), with(GateVerdict::TooFewCases)) {
            (Release::NoGates, ..) => ("No gates set", "this run says nothing about shipping".into()),
            (Release::Ship, ..) => ("Ship", format!("{} of {all} met", self.gates.len())),
            (_, 0, 0) => ("Hold", "the run cannot be trusted".into()),
            (_, failed, 0) => ("Hold", format!("{failed} of {all} not met")),
            (_, 0, few) => ("Hold", format!("there are too few cases for {few} of {all}")),
            (_, failed, few) => {
                ("Hold", format!("{failed} of {all} not met, and there are too few cases for {few} more"))
            }
        };
        if let Some((run, all)) = self.subset {
            why += &format!(", on a subset of only {run} of {all} cases");
        }
        for caveat in &self.caveats {
            why += &format!("; {caveat}");
        }
        (word, why)
    }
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
