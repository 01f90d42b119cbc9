//! The formulas, over a ranking that has been looked up once in its judgments.

use std::hash::Hash;

use foldhash::HashSet;

use crate::{Judgments, Metric, Ranking};

/// A result that has a judgment.
struct Hit {
    /// From 1.
    rank: usize,
    /// `None` for a further chunk of a document that came earlier.
    grade: Option<i32>,
}

pub(crate) struct Judged {
    hits: Vec<Hit>,
    length: usize,
    threshold: i32,
    relevant: usize,
    /// All positive grades, highest first.
    ideal: Vec<i32>,
    /// The rank of the first forbidden result; `None` when nothing is forbidden.
    first_forbidden: Option<Option<usize>>,
}

impl Judged {
    pub(crate) fn new<Id: Eq + Hash>(ranking: &Ranking<Id>, judgments: &Judgments<Id>) -> Self {
        let mut seen = HashSet::default();
        let hit =
            |(rank, id)| judgments.grades.get(id).map(|grade| Hit { rank, grade: seen.insert(id).then_some(*grade) });
        let mut ideal: Vec<i32> = judgments.grades.values().copied().filter(|grade| *grade > 0).collect();
        ideal.sort_unstable_by(|a, b| b.cmp(a));
        let first_forbidden = || ranking.ids.iter().position(|id| judgments.forbidden.contains(id)).map(|at| at + 1);
        Self {
            hits: (1..).zip(&ranking.ids).filter_map(hit).collect(),
            length: ranking.ids.len(),
            threshold: judgments.threshold,
            relevant: judgments.count_relevant(),
            ideal,
            first_forbidden: (!judgments.forbidden.is_empty()).then(first_forbidden),
        }
    }

    fn top(&self, k: usize) -> impl Iterator<Item = &Hit> {
        self.hits.iter().take_while(move |hit| hit.rank <= k)
    }

    /// The ranks of the relevant documents in the top k.
    fn relevant_ranks(&self, k: usize) -> impl Iterator<Item = usize> {
        self.top(k).filter(|hit| hit.grade.is_some_and(|grade| grade >= self.threshold)).map(|hit| hit.rank)
    }

    /// Järvelin and Kekäläinen (2002), with trec_eval's discount of log2(rank + 1).
    fn ndcg(&self, k: usize, gain: impl Fn(i32) -> f64) -> f64 {
        let add = |sum: f64, (rank, grade): (usize, i32)| sum + gain(grade.max(0)) / (rank as f64 + 1.0).log2();
        let found = self.top(k).filter_map(|hit| Some((hit.rank, hit.grade?))).fold(0.0, add);
        ratio(found, (1..).zip(self.ideal.iter().copied()).take(k).fold(0.0, add))
    }

    pub(crate) fn score(&self, metric: Metric) -> Option<f64> {
        let count = |k| self.relevant_ranks(k).count() as f64;
        Some(match metric {
            Metric::Success(k) => f64::from(count(k) > 0.0),
            Metric::ZeroUseful(k) => f64::from(count(k) == 0.0),
            Metric::Mrr(k) => self.relevant_ranks(k).next().map_or(0.0, |rank| 1.0 / rank as f64),
            Metric::Ndcg(k) => self.ndcg(k, f64::from),
            Metric::NdcgExp(k) => {
                // Every gain is divided by 2 to the highest grade, which leaves the ratio and cannot overflow.
                let highest = f64::from(self.ideal.first().copied().unwrap_or(0));
                self.ndcg(k, |grade| (f64::from(grade) - highest).exp2() - (-highest).exp2())
            }
            Metric::Recall(k) => ratio(count(k), self.relevant as f64),
            Metric::Precision(k) => ratio(count(k), k as f64),
            Metric::Map => {
                let precisions =
                    (1u32..).zip(self.relevant_ranks(usize::MAX)).map(|(found, rank)| f64::from(found) / rank as f64);
                ratio(precisions.fold(0.0, |sum, precision| sum + precision), self.relevant as f64)
            }
            Metric::Judged(k) => ratio(self.top(k).count() as f64, k.min(self.length) as f64),
            Metric::Forbidden(k) => f64::from(self.first_forbidden?.is_some_and(|rank| rank <= k)),
        })
    }
}

/// As in trec_eval, a query with nothing to find scores 0.
fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}
