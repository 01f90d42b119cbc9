//! What judges and people add to a summary.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use kbeval_run::{Review, Run, RunError, ScorerRecord};
use kbeval_score::Status;
use kbeval_stats::{Confidence, Interval, Rated, corrected_rate};
use serde::Serialize;

use crate::measures::Measures;
use crate::metric::Share;

/// A check's pass rate, corrected by how people's ratings differ from its verdicts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Corrected {
    /// The rate that people would give.
    pub rate: Interval,
    /// How many outputs they rated.
    pub rated: u64,
    /// Whether those are this run's. If not, they are the judge's calibration sample, and it is assumed to err alike here.
    pub own_sample: bool,
}

/// The calls of one judge.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct JudgeCost {
    /// How many are on record.
    pub calls: u64,
    /// How many of them have no known cost.
    pub unknown: u64,
    /// The cost of the others; `None` when there are none.
    pub total: Option<f64>,
}

pub(crate) fn costs(run: &Run) -> Result<BTreeMap<String, JudgeCost>, RunError> {
    let mut costs = BTreeMap::<_, JudgeCost>::new();
    for judgement in run.judgements()? {
        let judgement = judgement?;
        let sum = costs.entry(judgement.judge).or_default();
        sum.calls += 1;
        match judgement.call.result.ok().and_then(|reply| reply.cost) {
            Some(cost) => *sum.total.get_or_insert(0.0) += cost,
            None => sum.unknown += 1,
        }
    }
    Ok(costs)
}

/// The corrected rates, and the ratings that differ from the machine's verdicts.
pub(crate) fn correct(
    measures: &Measures<'_>,
    all: &[u32],
) -> Result<(BTreeMap<String, Corrected>, Vec<Review>), RunError> {
    let run = measures.run;
    let mut ratings = HashMap::<_, Vec<Review>>::new();
    for check in run.reviews()?.into_iter().map(|review| review.check).collect::<BTreeSet<_>>() {
        run.consensus(&check)?
            .into_iter()
            .for_each(|review| ratings.entry(review.case_id.clone()).or_default().push(review));
    }
    let (mut samples, mut overrides) = (BTreeMap::<String, Vec<Rated>>::new(), Vec::new());
    for result in run.results_where(|_, case| ratings.contains_key(&case.id))? {
        let (_, mut result) = result?;
        result.outputs.iter_mut().for_each(|output| output.score.uncorrect());
        for review in ratings[&result.case.id].iter().cloned() {
            let Some(output) = result.outputs.iter().find(|output| output.repeat == review.repeat) else { continue };
            let verdict = output.score.checks.get(&review.check).filter(|verdict| verdict.status != Status::Skip);
            let Some(passed) =
                verdict.map(|verdict| verdict.passed()).or((review.check == "pass").then_some(output.score.pass))
            else {
                continue;
            };
            let rated = review.inclusion_probability.and_then(|chance| Rated::new(passed, review.pass, chance).ok());
            samples.entry(review.check.clone()).or_default().extend(rated);
            overrides.extend((passed != review.pass).then_some(review));
        }
    }
    let mut samples: Vec<_> = samples.into_iter().map(|(check, sample)| (check, sample, true)).collect();
    for (name, scorer) in &run.manifest().scoring.scorers {
        if samples.iter().all(|(check, own, _)| check != name || own.is_empty()) {
            samples.push((name.clone(), calibration_sample(scorer), false));
        }
    }
    samples.retain(|(_, sample, _)| !sample.is_empty());
    // The sample says how the machine errs, so it corrects the machine's own rate.
    let is_corrected = !samples.is_empty() && !run.corrections().rows().is_empty();
    let uncorrected = is_corrected.then(|| run.clone().with_corrections(Default::default()));
    let machine = uncorrected.as_ref().map(Measures::read).transpose()?;
    let corrected = |(check, sample, own_sample): (String, Vec<Rated>, bool)| {
        let share = if check == "pass" { Share::Pass } else { Share::Check(check.clone()) };
        let rate = corrected_rate(
            machine.as_ref().map_or_else(|| measures.rate(&share, all), |machine| machine.rate(&share, all))?.interval,
            &sample,
            Confidence::P95,
        )
        .ok()?;
        Some((check, Corrected { rate, rated: sample.len() as u64, own_sample }))
    };
    Ok((samples.into_iter().filter_map(corrected).collect(), overrides))
}

fn calibration_sample(scorer: &ScorerRecord) -> Vec<Rated> {
    // Rows of: the judge passed, people passed, the inclusion probability, how many outputs.
    let rows: Vec<(bool, bool, f64, u32)> =
        serde_json::from_value(scorer.settings["calibration"]["sample"].clone()).unwrap_or_default();
    let rated = rows.into_iter().filter_map(|(judge, person, chance, count)| {
        Some(std::iter::repeat_n(Rated::new(judge, person, chance).ok()?, count as usize))
    });
    rated.flatten().collect()
}
