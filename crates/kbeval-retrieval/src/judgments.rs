//! What is known about the documents for one query.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

/// The graded documents of one query, and any that it must not return.
#[derive(Debug, Clone)]
pub struct Judgments<Id> {
    pub(crate) grades: HashMap<Id, i32>,
    pub(crate) forbidden: HashSet<Id>,
    pub(crate) threshold: i32,
}

impl<Id: Eq + Hash> Judgments<Id> {
    /// Documents with their grades. Of two grades for one document, the last counts.
    pub fn graded(grades: impl IntoIterator<Item = (Id, i32)>) -> Self {
        Self { grades: grades.into_iter().collect(), forbidden: HashSet::default(), threshold: 1 }
    }

    /// Relevant documents, each with grade 1.
    pub fn relevant(ids: impl IntoIterator<Item = Id>) -> Self {
        Self::graded(ids.into_iter().map(|id| (id, 1)))
    }

    /// The lowest grade that counts as relevant; 1 by default. As in trec_eval, nDCG uses the grades regardless.
    #[must_use]
    pub fn threshold(self, threshold: i32) -> Self {
        Self { threshold, ..self }
    }

    /// Documents that the query must not return.
    #[must_use]
    pub fn forbid(mut self, ids: impl IntoIterator<Item = Id>) -> Self {
        self.forbidden.extend(ids);
        self
    }

    pub(crate) fn count_relevant(&self) -> usize {
        self.grades.values().filter(|grade| **grade >= self.threshold).count()
    }
}
