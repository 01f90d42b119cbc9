//! A line of `scores.ndjson`.

use serde::{Deserialize, Serialize};

/// It is written from borrowed parts, and read into owned ones.
#[derive(Serialize, Deserialize)]
pub(crate) struct ScoreRecord<Id, Score> {
    pub(crate) case_id: Id,
    pub(crate) repeat: u32,
    #[serde(flatten)]
    pub(crate) score: Score,
}
