//! What a search returned for one query.

use std::cmp::Ordering;

/// Documents, best first. One may come several times, as chunks do.
#[derive(Debug, Clone, PartialEq)]
pub struct Ranking<Id> {
    pub(crate) ids: Vec<Id>,
    pub(crate) top_score: Option<f64>,
}

/// A score that is not a number, at this position from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the score at position {0} is not a number")]
pub struct NanScore(usize);

impl<Id> Ranking<Id> {
    /// A plain list, which keeps its order.
    pub fn new(ids: impl IntoIterator<Item = Id>) -> Self {
        Self { ids: ids.into_iter().collect(), top_score: None }
    }

    /// Documents with scores, ordered as trec_eval does: by descending score, and ties by descending id.
    pub fn scored(results: impl IntoIterator<Item = (Id, f64)>) -> Result<Self, NanScore>
    where
        Id: Ord,
    {
        let results: Vec<(Id, f64)> = results.into_iter().collect();
        match results.iter().position(|(_, score)| score.is_nan()) {
            Some(position) => Err(NanScore(position)),
            None => Ok(Self::sorted(results)),
        }
    }

    pub(crate) fn sorted(mut results: Vec<(Id, f64)>) -> Self
    where
        Id: Ord,
    {
        // Not `total_cmp`, under which 0 and -0 would not tie.
        results.sort_unstable_by(|a, b| b.1.partial_cmp(&a.1).unwrap_or(Ordering::Equal).then_with(|| b.0.cmp(&a.0)));
        Self {
            top_score: results.first().map(|(_, score)| *score),
            ids: results.into_iter().map(|(id, _)| id).collect(),
        }
    }

    /// The documents, best first.
    pub fn ids(&self) -> &[Id] {
        &self.ids
    }
}
