//! Metrics over many queries.

use std::collections::BTreeMap;
use std::hash::Hash;

use crate::formulas::Judged;
use crate::{Judgments, Metric, Qrels, Ranking, RunFile};

/// One query to score.
#[derive(Debug)]
pub struct Query<'a, Id> {
    judgments: &'a Judgments<Id>,
    ranking: Option<&'a Ranking<Id>>,
    unanswerable: bool,
}

impl<'a, Id> Query<'a, Id> {
    /// A query with its results. Where the run lacks it, give `None`: it scores as an empty ranking, and is counted.
    pub fn new(judgments: &'a Judgments<Id>, ranking: impl Into<Option<&'a Ranking<Id>>>) -> Self {
        Self { judgments, ranking: ranking.into(), unanswerable: false }
    }

    /// Declares that nothing answers it. It is then scored as a control, and stays out of every mean but `forbidden@k`.
    #[must_use]
    pub fn unanswerable(self) -> Self {
        Self { unanswerable: true, ..self }
    }
}

/// The values of each query, their means, and the queries that deserve a look.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Evaluation<QueryId = String> {
    /// Each metric's mean. A metric that no query has a value for is absent.
    pub mean: BTreeMap<Metric, f64>,
    /// Each query's values.
    pub per_query: BTreeMap<QueryId, BTreeMap<Metric, f64>>,
    /// Judged queries that the run lacks. They score as empty rankings.
    pub missing: Vec<QueryId>,
    /// Queries of the run that have no judgments. They are not scored.
    pub extra: Vec<QueryId>,
    /// Judged queries with no relevant document. They score 0.
    pub without_relevant: Vec<QueryId>,
    /// For each unanswerable query, whether it rightly returned nothing, or nothing above the score limit.
    pub no_answer: BTreeMap<QueryId, bool>,
}

impl<QueryId> Evaluation<QueryId> {
    /// The share of the unanswerable queries that held; `None` when there are none.
    pub fn no_answer_rate(&self) -> Option<f64> {
        let held = self.no_answer.values().filter(|held| **held).count();
        (!self.no_answer.is_empty()).then(|| held as f64 / self.no_answer.len() as f64)
    }
}

/// Scores queries one at a time, keeping only their values.
#[derive(Debug, Clone)]
pub struct Evaluator<QueryId = String> {
    metrics: Vec<Metric>,
    no_answer_score: Option<f64>,
    so_far: Evaluation<QueryId>,
}

impl<QueryId: Ord + Clone> Evaluator<QueryId> {
    /// An evaluator of these metrics.
    pub fn new(metrics: impl IntoIterator<Item = Metric>) -> Self {
        let so_far = Evaluation {
            mean: BTreeMap::new(),
            per_query: BTreeMap::new(),
            missing: Vec::new(),
            extra: Vec::new(),
            without_relevant: Vec::new(),
            no_answer: BTreeMap::new(),
        };
        Self { metrics: metrics.into_iter().collect(), no_answer_score: None, so_far }
    }

    /// Lets an unanswerable query return results, as long as none scores above `limit`.
    #[must_use]
    pub fn no_answer_score(self, limit: f64) -> Self {
        Self { no_answer_score: Some(limit), ..self }
    }

    /// Scores one query. Each id should be added once.
    pub fn add<Id: Eq + Hash>(&mut self, id: QueryId, query: Query<'_, Id>) {
        let empty = Ranking::new([]);
        let ranking = query.ranking.unwrap_or(&empty);
        if query.unanswerable {
            let low = ranking.top_score.zip(self.no_answer_score).is_some_and(|(top, limit)| top <= limit);
            self.so_far.no_answer.insert(id.clone(), ranking.ids.is_empty() || low);
        } else {
            self.so_far.missing.extend(query.ranking.is_none().then(|| id.clone()));
            self.so_far.without_relevant.extend((query.judgments.count_relevant() == 0).then(|| id.clone()));
        }
        let judged = Judged::new(ranking, query.judgments);
        let applying =
            self.metrics.iter().filter(|metric| !query.unanswerable || matches!(metric, Metric::Forbidden(_)));
        let values: BTreeMap<_, _> = applying.filter_map(|metric| Some((*metric, judged.score(*metric)?))).collect();
        if !query.unanswerable || !values.is_empty() {
            self.so_far.per_query.insert(id, values);
        }
    }

    /// Takes the means.
    pub fn finish(mut self) -> Evaluation<QueryId> {
        for metric in self.metrics {
            let values: Vec<f64> =
                self.so_far.per_query.values().filter_map(|values| values.get(&metric).copied()).collect();
            if !values.is_empty() {
                self.so_far.mean.insert(metric, values.iter().sum::<f64>() / values.len() as f64);
            }
        }
        self.so_far
    }
}

impl Evaluator {
    /// Scores a run against its judgments, as `trec_eval -c` does.
    pub fn evaluate(mut self, qrels: &Qrels, run: &RunFile) -> Evaluation {
        for (id, known) in &qrels.queries {
            let grades = known.grades.iter().map(|(document, grade)| (document.as_bytes(), *grade));
            let judgments = Judgments::graded(grades)
                .threshold(qrels.threshold)
                .forbid(known.forbidden.iter().map(String::as_bytes));
            let ranking = run.ranking(id);
            let query = Query { judgments: &judgments, ranking: ranking.as_ref(), unanswerable: known.unanswerable };
            self.add(id.clone(), query);
        }
        self.so_far.extra = run.queries().filter(|id| !qrels.queries.contains_key(*id)).map(String::from).collect();
        self.so_far.extra.sort_unstable();
        self.finish()
    }
}
