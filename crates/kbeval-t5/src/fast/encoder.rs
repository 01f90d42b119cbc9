//! The encoder.

use candle_core::{Result, Tensor};
use kbeval_model::internal::{Heads, Linear, Positions, Queries, View, add_to, self_attention};

use super::layers::{Embedding, FeedForward, Norm, Packer, PositionBias};

struct Block {
    norm: Norm,
    project: Linear,
    mix: Linear,
    feed_forward: FeedForward,
}

pub(super) struct Encoder {
    embedding: Embedding,
    blocks: Vec<Block>,
    final_norm: Norm,
    bias: PositionBias,
    heads: Heads,
}

impl Encoder {
    pub(super) fn new(packer: &mut Packer) -> Result<Self> {
        let mut blocks = Vec::new();
        for index in 0..packer.config.num_layers {
            let layer = |part: &str| format!("encoder.block.{index}.layer.{part}");
            blocks.push(Block {
                norm: packer.norm(&layer("0.layer_norm"))?,
                project: packer.linear(&layer("0.SelfAttention."), &["q", "k", "v"])?,
                mix: packer.linear(&layer("0.SelfAttention."), &["o"])?,
                feed_forward: packer.feed_forward(&layer("1."))?,
            });
        }
        Ok(Self {
            embedding: packer.embedding()?,
            blocks,
            final_norm: packer.norm("encoder.final_layer_norm")?,
            bias: packer.position_bias("encoder")?,
            heads: packer.heads(),
        })
    }

    /// A row for each of a prompt's tokens.
    pub(super) fn encode(&self, tokens: &[u32]) -> Result<Tensor> {
        let mut hidden = self.embedding.of(tokens)?;
        let mut positions = Diagonals::new(&self.bias, self.heads, tokens.len());
        for block in &self.blocks {
            let projected = block.project.forward(&block.norm.of(&hidden)?)?;
            let attended = self_attention(&projected, &[tokens.len()], self.heads, Queries::All, &mut positions)?;
            add_to(&mut hidden, &block.mix.forward(&attended)?)?;
            block.feed_forward.add_to(&mut hidden)?;
        }
        self.final_norm.of(&hidden)
    }
}

/// For each head, the bias of each diagonal of the scores. Every row of the scores is a slice of it.
struct Diagonals(Vec<Vec<f32>>);

impl Diagonals {
    fn new(bias: &PositionBias, heads: Heads, length: usize) -> Self {
        let of_head = |head| (0..2 * length - 1).map(|key| bias.between(length - 1, key, head)).collect();
        Self((0..heads.count).map(of_head).collect())
    }
}

impl Positions for Diagonals {
    fn fill(&mut self, head: usize, _: View<'_>, keys: View<'_>, scores: &mut [f32]) -> Result<()> {
        let length = keys.rows();
        for (query, row) in scores.chunks_exact_mut(length).enumerate() {
            row.copy_from_slice(&self.0[head][length - 1 - query..][..length]);
        }
        Ok(())
    }
}
