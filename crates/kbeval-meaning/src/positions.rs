//! DeBERTa's disentangled attention: content attends to relative positions, and positions to content.
//!
//! He et al., "DeBERTa: Decoding-enhanced BERT with Disentangled Attention" (2021), section 3.1.

use candle_core::{Result, Tensor};
use kbeval_model::internal::{Positions, View, multiply, to_floats};

use crate::config::Config;

/// Which position embedding stands for each distance from a key to a query.
pub(crate) struct Buckets {
    /// From the most negative distance to the most positive one.
    by_distance: Vec<usize>,
    /// The place of the distance 0.
    middle: usize,
}

impl Buckets {
    pub(crate) fn new(config: &Config) -> Self {
        let (span, exact) = (config.position_buckets as i64, config.position_buckets as i64 / 2);
        let bucket = |distance: i64| {
            if distance.abs() <= exact {
                return distance;
            }
            // In 32 bits, as Transformers computes it.
            let whole = ((config.farthest() - 1) as f32 / exact as f32).ln();
            let share = (distance.abs() as f32 / exact as f32).ln() / whole;
            ((share * (exact - 1) as f32).ceil() as i64 + exact) * distance.signum()
        };
        let longest = config.max_position_embeddings as i64 - 1;
        let by_distance =
            (-longest..=longest).map(|distance| (bucket(distance) + span).clamp(0, 2 * span - 1) as usize);
        Self { by_distance: by_distance.collect(), middle: longest as usize }
    }
}

/// The position embeddings as one layer's queries or keys, computed at load. They lie a column for each bucket.
pub(crate) struct Projected {
    values: Vec<f32>,
    buckets: usize,
    head_width: usize,
}

impl Projected {
    /// `rows` has a row for each bucket.
    pub(crate) fn new(rows: &Tensor, head_width: usize) -> Result<Self> {
        Ok(Self { values: to_floats(&rows.t()?)?, buckets: rows.dim(0)?, head_width })
    }

    /// Puts in `output` the product of each of `tokens` with `count` buckets, from the bucket `first`.
    fn weigh(&self, head: usize, tokens: View<'_>, first: usize, count: usize, output: &mut Vec<f32>) -> Result<()> {
        let start = head * self.head_width * self.buckets + first;
        output.resize(tokens.rows() * count, 0.0);
        multiply(tokens, View::new(&self.values[start..], self.head_width, count, self.buckets)?, output)
    }
}

/// One layer's position scores.
pub(crate) struct Disentangled<'a> {
    buckets: &'a Buckets,
    position_queries: &'a Projected,
    position_keys: &'a Projected,
    of_queries: Vec<f32>,
    of_keys: Vec<f32>,
}

impl<'a> Disentangled<'a> {
    pub(crate) fn new(buckets: &'a Buckets, position_queries: &'a Projected, position_keys: &'a Projected) -> Self {
        Self { buckets, position_queries, position_keys, of_queries: Vec::new(), of_keys: Vec::new() }
    }
}

impl Positions for Disentangled<'_> {
    fn fill(&mut self, head: usize, queries: View<'_>, keys: View<'_>, scores: &mut [f32]) -> Result<()> {
        let Buckets { by_distance, middle } = self.buckets;
        // Only the buckets that this sequence can reach are multiplied.
        let reached = &by_distance[middle + 1 - keys.rows()..middle + queries.rows()];
        let first = reached[0];
        let count = reached[reached.len() - 1] + 1 - first;
        self.position_keys.weigh(head, queries, first, count, &mut self.of_queries)?;
        self.position_queries.weigh(head, keys, first, count, &mut self.of_keys)?;
        let rows = scores.chunks_exact_mut(keys.rows()).zip(self.of_queries.chunks_exact(count));
        for (query, (scores, of_query)) in rows.enumerate() {
            let buckets = reached[query..query + keys.rows()].iter().rev();
            for ((score, bucket), of_key) in scores.iter_mut().zip(buckets).zip(self.of_keys.chunks_exact(count)) {
                *score = of_query[bucket - first] + of_key[bucket - first];
            }
        }
        Ok(())
    }
}
