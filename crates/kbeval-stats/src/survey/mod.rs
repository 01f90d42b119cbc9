//! What people would pass if they rated every output, from as few ratings as will settle a limit.

mod belief;
mod item;
mod plan;
mod stratum;

use std::collections::BTreeMap;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

pub use self::item::{Opinion, SurveyItem};
use self::plan::Plan;
use self::stratum::Stratum;
use crate::Interval;
use crate::error::{Result, finite};

/// The share of possible totals that may lie beyond each end of the range.
const TAIL: f64 = 0.025;
/// How many possible totals are drawn.
const DRAWS: usize = 4000;
/// A sum of fractions that equals a limit may miss it by this much.
const ROUNDING: f64 = 1e-9;

/// Outputs that a machine has scored, and what people have said of some of them.
///
/// Outputs are put into strata by the machine's verdict and their kind, and each stratum is rated in the order of its
/// lots. The unrated ones are predicted from the rated ones of their stratum, so the machine may be biased either way.
/// docs/statistics.md has the method, and how often it errs.
///
/// ```
/// use kbeval_stats::{Opinion, Survey, SurveyItem};
///
/// // The machine fails a third of 300 outputs, and people would pass them all.
/// let mut items: Vec<_> = (0..300).map(|at| SurveyItem::new(at % 3 > 0, 1.0 / 300.0, at)).collect();
/// let finding = loop {
///     let finding = Survey::new(items.clone()).test(0.8)?;
///     if finding.is_met.is_some() {
///         break finding;
///     }
///     for at in finding.next() {
///         items[*at].opinion = Some(Opinion::Asked(true));
///     }
/// };
/// assert_eq!(finding.is_met, Some(true));
/// assert!(finding.rated < 25);
/// # Ok::<(), kbeval_stats::StatsError>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Survey {
    items: Vec<SurveyItem>,
    /// Oldest first, by the machine's verdict and the kind.
    earlier: BTreeMap<(bool, u32), Vec<bool>>,
}

/// What a [`Survey`] says of a floor.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SurveyFinding {
    /// The total weight that people would pass, with its 95% range.
    pub total: Interval,
    /// Whether that reaches the floor; `None` until the ratings settle it.
    pub is_met: Option<bool>,
    /// How many of the items have an opinion.
    pub rated: u64,
    /// About how many more ratings it will take; 0 once it is settled.
    pub more: u64,
    /// The positions of the unrated items, in the order in which to rate them. Empty once it is settled.
    pub queue: Vec<usize>,
    round: usize,
}

impl SurveyFinding {
    /// The start of the queue: what to rate before testing again.
    pub fn next(&self) -> &[usize] {
        &self.queue[..self.round]
    }
}

impl Survey {
    /// A survey of these outputs.
    pub fn new(items: Vec<SurveyItem>) -> Self {
        Self { items, earlier: BTreeMap::new() }
    }

    /// Adds a rating that was drawn at random in an earlier survey. Give the oldest first.
    ///
    /// Such ratings are a first guess for outputs of that verdict and kind, which a few new ones can overturn.
    pub fn recall(&mut self, machine_pass: bool, kind: u32, people_pass: bool) {
        self.earlier.entry((machine_pass, kind)).or_default().push(people_pass);
    }

    /// Whether the weight that people would pass is at least `floor`. The same survey always gives the same finding.
    pub fn test(&self, floor: f64) -> Result<SurveyFinding> {
        let floor = finite(floor)? - ROUNDING;
        finite(self.items.iter().map(|item| item.weight.abs()).sum::<f64>())?;
        let strata = stratum::all(&self.items, &self.earlier);
        let totals = self.possible_totals(&strata);
        let tail = (TAIL * DRAWS as f64) as usize;
        let (lower, upper) = (totals[tail], totals[DRAWS - 1 - tail]);
        let mean = strata.iter().map(Stratum::mean).sum::<f64>();
        let total = Interval { estimate: mean.clamp(lower, upper), lower, upper };
        let rated = self.items.iter().filter(|item| item.opinion.is_some()).count() as u64;

        let mut plan = Plan::new(&strata);
        let (least, most) = self.bounds_without_earlier_ratings();
        let is_met = if least >= floor {
            Some(true)
        } else if most < floor {
            Some(false)
        } else if plan.lacks_first_ratings() {
            None
        } else if lower >= floor {
            Some(true)
        } else if upper < floor {
            Some(false)
        } else {
            None
        };
        if is_met.is_some() {
            return Ok(SurveyFinding { total, is_met, rated, more: 0, queue: Vec::new(), round: 0 });
        }
        let (round, more) = plan.fill(median_distance(totals, floor));
        Ok(SurveyFinding { total, is_met, rated, more: more as u64, queue: plan.into_queue(), round })
    }

    /// In rising order.
    fn possible_totals(&self, strata: &[Stratum]) -> Vec<f64> {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut totals = vec![0.0; DRAWS];
        for stratum in strata {
            for total in &mut totals {
                *total += stratum.draw(&mut random);
            }
        }
        totals.sort_unstable_by(f64::total_cmp);
        totals
    }

    fn bounds_without_earlier_ratings(&self) -> (f64, f64) {
        let (mut least, mut most) = (0.0, 0.0);
        for item in &self.items {
            let passes = match item.opinion {
                Some(Opinion::Asked(passes)) => Some(passes),
                Some(Opinion::Picked(passes)) if item.is_new => Some(passes),
                _ => None,
            };
            let (low, high) = match passes {
                Some(true) => (item.weight, item.weight),
                Some(false) => (0.0, 0.0),
                None => (item.weight.min(0.0), item.weight.max(0.0)),
            };
            least += low;
            most += high;
        }
        (least, most)
    }
}

/// How far from the floor the true total will typically turn out to be.
fn median_distance(mut totals: Vec<f64>, floor: f64) -> f64 {
    totals.iter_mut().for_each(|total| *total = (*total - floor).abs());
    *totals.select_nth_unstable_by(DRAWS / 2, f64::total_cmp).1
}
