//! What became of people's corrections.

use std::collections::BTreeSet;

use kbeval_case::{Behavior, Exhibit};
use kbeval_run::{Run, RunError};
use serde::Serialize;

/// What became of people's corrections in one run. Each list names cases.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CorrectionsSummary {
    /// Outputs whose verdict they changed.
    pub outputs: u64,
    /// Rows whose case did not get that reply here.
    pub unmatched: Vec<String>,
    /// Rows that were made for another question, answer key, citation or the like, and so do not count.
    pub stale: Vec<String>,
    /// Rows that would pass a leak, a forbidden source or a broken limit, and so do not count.
    pub barred: Vec<String>,
    /// Answers that people passed and kbeval failed, each with its case. They may serve as further references.
    pub further_references: BTreeSet<(String, String)>,
}

impl CorrectionsSummary {
    /// `None` when the run has no corrections.
    pub(crate) fn of(run: &Run) -> Result<Option<Self>, RunError> {
        let rows = run.corrections().rows();
        if rows.is_empty() {
            return Ok(None);
        }
        let mut summary = Self::default();
        let (mut matched, mut counting, mut barred) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let named: BTreeSet<&str> = rows.iter().map(|row| row.case_id.as_str()).collect();
        for result in run.results_where(|_, case| named.contains(case.id.as_str()))? {
            let (_, result) = result?;
            for (output, reply) in result.outputs.iter().filter_map(|output| Some((output, output.reply()?))) {
                let (case, score) = (output.as_asked(result.case), &output.score);
                let exhibit = Exhibit::new(case, reply);
                let is_barred = run.corrections().deciding(case, reply).is_some_and(|row| row.pass != score.pass);
                for at in run.corrections().about(case, &reply.text) {
                    matched.insert(*at);
                    if rows[*at].is_about(&exhibit) {
                        counting.insert(*at);
                    }
                    if is_barred && rows[*at].is_about(&exhibit) {
                        barred.insert(*at);
                    }
                }
                summary.outputs += u64::from(score.corrected.is_some());
                if score.corrected.is_some() && score.pass && case.behavior == Behavior::Answer {
                    summary.further_references.insert((case.id.clone(), reply.text.clone()));
                }
            }
        }
        let case_of = |at: usize| rows[at].case_id.clone();
        summary.unmatched = (0..rows.len()).filter(|at| !matched.contains(at)).map(case_of).collect();
        summary.stale = matched.difference(&counting).copied().map(case_of).collect();
        summary.barred = barred.into_iter().map(case_of).collect();
        Ok(Some(summary))
    }
}
