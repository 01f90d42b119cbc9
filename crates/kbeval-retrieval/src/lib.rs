//! Ranking metrics that agree with trec_eval, for plain lists and for TREC and BEIR files.
//!
//! ```
//! use kbeval_retrieval::{Evaluator, Judgments, Metric, Query, Ranking};
//!
//! let judgments = Judgments::relevant(["a", "b"]);
//! // Two chunks of one document: the first counts, and the second holds its rank with no gain.
//! let ranking = Ranking::new(["a", "a", "c"]);
//! assert_eq!(Metric::Recall(3).score(&ranking, &judgments), Some(0.5));
//!
//! let mut evaluator = Evaluator::new(["ndcg@3".parse()?]);
//! evaluator.add("refunds", Query::new(&judgments, &ranking));
//! assert_eq!(format!("{:.4}", evaluator.finish().mean[&Metric::Ndcg(3)]), "0.6131");
//! # Ok::<(), kbeval_retrieval::UnknownMetric>(())
//! ```
//!
//! For files, see [`Qrels`], [`RunFile`] and [`Evaluator::evaluate`].

mod evaluator;
mod files;
mod formulas;
mod judgments;
mod metric;
mod ranking;

pub use evaluator::{Evaluation, Evaluator, Query};
pub use files::{FileError, Qrels, RunFile};
pub use judgments::Judgments;
pub use metric::{Metric, UnknownMetric};
pub use ranking::{NanScore, Ranking};
