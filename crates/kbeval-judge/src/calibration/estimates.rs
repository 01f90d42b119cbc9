//! Estimates from a sample in which outputs had unequal chances.

use kbeval_run::Review;
use kbeval_stats::{Confidence, Interval, Percentiles, Weighting, cohen_kappa, weighted_rate};

use super::{Pair, RaterAgreement};
use crate::review::Random;

const RESAMPLES: usize = 2000;

/// The weighted share for which `counts` is true, of those for which it is anything.
pub(super) fn rate(pairs: &[Pair], counts: impl Fn(&Pair) -> Option<bool>) -> Option<Interval> {
    weighted_rate(pairs.iter().filter_map(|pair| Some((counts(pair)?, pair.chance))), Confidence::P95).ok()
}

pub(super) fn kappa(pairs: &[Pair]) -> Option<f64> {
    let mut matrix = [[0.0; 2]; 2];
    pairs.iter().for_each(|pair| matrix[usize::from(pair.machine)][usize::from(pair.person)] += 1.0 / pair.chance);
    cohen_kappa(&matrix, Weighting::Plain).ok()
}

pub(super) fn length_bias(pairs: &[Pair]) -> Option<f64> {
    let mut lengths: Vec<usize> = pairs.iter().map(|pair| pair.length).collect();
    let median = *lengths.select_nth_unstable(pairs.len().checked_sub(1)? / 2).1;
    let leniency = |long: bool| {
        let half = || pairs.iter().filter(move |pair| (pair.length > median) == long);
        let weight: f64 = half().map(|pair| 1.0 / pair.chance).sum();
        (weight > 0.0).then(|| {
            half().map(|pair| (f64::from(pair.machine) - f64::from(pair.person)) / pair.chance).sum::<f64>() / weight
        })
    };
    Some(leniency(true)? - leniency(false)?)
}

/// A percentile bootstrap. One made-up disagreement of each kind joins the resampled pool, so that the interval keeps
/// a width when the sample has none.
pub(super) fn bootstrap(pairs: &[Pair], statistic: fn(&[Pair]) -> Option<f64>) -> Option<Interval> {
    let (estimate, mut random) = (statistic(pairs)?, Random::new(1));
    let resample = |_| {
        let draw = |_| {
            let like = pairs[random.below(pairs.len())];
            match random.below(pairs.len() + 2) {
                made_up @ ..2 => Pair { machine: made_up == 0, person: made_up == 1, ..like },
                _ => like,
            }
        };
        statistic(&(0..pairs.len()).map(draw).collect::<Vec<_>>())
    };
    let spread = Percentiles::new((0..RESAMPLES).filter_map(resample)).ok()?;
    Some(Interval { estimate, lower: spread.at(2.5).ok()?.min(estimate), upper: spread.at(97.5).ok()?.max(estimate) })
}

/// Each output gives one pair of its raters, by turns, so that the pairs are independent.
pub(super) fn between_raters(reviews: &[Review], check: &str) -> Option<RaterAgreement> {
    let sampled: Vec<&Review> =
        reviews.iter().filter(|review| review.check == check && review.inclusion_probability.is_some()).collect();
    let shared =
        sampled.chunk_by(|a, b| (&a.case_id, a.repeat) == (&b.case_id, b.repeat)).filter(|raters| raters.len() > 1);
    let pair = |(turn, raters): (usize, &[&Review])| {
        let (count, first) = (raters.len(), turn % raters.len());
        let second = (first + 1 + turn / count % (count - 1)) % count;
        let (a, b) = (raters[first.min(second)], raters[first.max(second)]);
        Some(Pair { machine: a.pass, person: b.pass, chance: a.inclusion_probability?, length: 0 })
    };
    let pairs: Vec<Pair> = shared.enumerate().filter_map(pair).collect();
    Some(RaterAgreement {
        outputs: pairs.len() as u64,
        agreement: rate(&pairs, |pair| Some(pair.machine == pair.person))?,
        kappa: bootstrap(&pairs, kappa),
    })
}
