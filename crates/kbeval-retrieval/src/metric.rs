//! The metrics and their names.

use std::fmt;
use std::hash::Hash;
use std::str::FromStr;

use crate::formulas::Judged;
use crate::{Judgments, Ranking};

/// A measure of one ranking. The number is the cutoff k.
///
/// Names are read in any letter case, and printed in lower case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// `success@k`: 1 when a relevant document is in the top k.
    Success(usize),
    /// `mrr@k`: one over the rank of the first relevant document in the top k.
    Mrr(usize),
    /// `ndcg@k`: discounted gain over the best possible, where the gain is the grade.
    Ndcg(usize),
    /// `ndcg_exp@k`: the same with a gain of 2^grade - 1.
    NdcgExp(usize),
    /// `recall@k`: the share of the relevant documents that are in the top k.
    Recall(usize),
    /// `precision@k`: relevant documents in the top k, over k.
    Precision(usize),
    /// `map`: average precision over the whole ranking.
    Map,
    /// `judged@k`: the share of the results in the top k that have a judgment.
    Judged(usize),
    /// `zero_useful@k`: 1 when no relevant document is in the top k. Lower is better.
    ZeroUseful(usize),
    /// `forbidden@k`: 1 when a forbidden document is in the top k. Lower is better.
    Forbidden(usize),
}

type WithCutoff = fn(usize) -> Metric;

const NAMES: [(&str, WithCutoff); 9] = [
    ("success", Metric::Success),
    ("mrr", Metric::Mrr),
    ("ndcg", Metric::Ndcg),
    ("ndcg_exp", Metric::NdcgExp),
    ("recall", Metric::Recall),
    ("precision", Metric::Precision),
    ("judged", Metric::Judged),
    ("zero_useful", Metric::ZeroUseful),
    ("forbidden", Metric::Forbidden),
];

impl Metric {
    /// The value for one query, from 0 to 1. `None` only for `forbidden@k` where nothing is forbidden.
    pub fn score<Id: Eq + Hash>(self, ranking: &Ranking<Id>, judgments: &Judgments<Id>) -> Option<f64> {
        Judged::new(ranking, judgments).score(self)
    }

    /// How many results it looks at; `None` for all.
    pub fn cutoff(self) -> Option<usize> {
        match self {
            Self::Map => None,
            Self::Success(k)
            | Self::Mrr(k)
            | Self::Ndcg(k)
            | Self::NdcgExp(k)
            | Self::Recall(k)
            | Self::Precision(k)
            | Self::Judged(k)
            | Self::ZeroUseful(k)
            | Self::Forbidden(k) => Some(k),
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cutoff().and_then(|k| Some((NAMES.iter().find(|(_, metric)| metric(k) == *self)?.0, k))) {
            Some((name, k)) => f.pad(&format!("{name}@{k}")),
            None => f.pad("map"),
        }
    }
}

impl FromStr for Metric {
    type Err = UnknownMetric;

    fn from_str(text: &str) -> Result<Self, UnknownMetric> {
        let lower = text.trim().to_ascii_lowercase();
        let with_cutoff = || {
            let (name, k) = lower.split_once('@')?;
            Some(NAMES.iter().find(|(known, _)| *known == name)?.1(k.parse().ok().filter(|k| *k > 0)?))
        };
        if lower == "map" { Ok(Self::Map) } else { with_cutoff().ok_or_else(|| UnknownMetric(text.into())) }
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Metric {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

/// A text that names no [`Metric`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("\"{0}\" is not a metric; use map, or one of {names} with a cutoff from 1, as in ndcg@10", names = NAMES.map(|(name, _)| name).join(", "))]
pub struct UnknownMetric(String);
