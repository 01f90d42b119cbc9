//! A decoder that steps many sequences through one matrix product a layer.
//!
//! Candle's own decoder projects the encoder's output again at every step, and cannot batch prompts of different
//! lengths. Here that projection is made once a prompt, and each row attends to its own prompt without padding.

use candle_core::{Result, Tensor};
use kbeval_model::internal::{Heads, Linear, Values, add_to, attend, matrix, to_floats};

use super::layers::{Embedding, FeedForward, Norm, Packer, PositionBias};
use crate::session::{Row, Session};

struct Block {
    own_norm: Norm,
    own_project: Linear,
    own_mix: Linear,
    cross_norm: Norm,
    cross_query: Linear,
    cross_memory: Linear,
    cross_mix: Linear,
    feed_forward: FeedForward,
}

pub(super) struct Decoder {
    embedding: Embedding,
    blocks: Vec<Block>,
    final_norm: Norm,
    head: Linear,
    bias: PositionBias,
    heads: Heads,
}

impl Decoder {
    pub(super) fn new(packer: &mut Packer) -> Result<Self> {
        let mut blocks = Vec::new();
        for index in 0..packer.config.num_decoder_layers.unwrap_or(packer.config.num_layers) {
            let layer = |part: &str| format!("decoder.block.{index}.layer.{part}");
            blocks.push(Block {
                own_norm: packer.norm(&layer("0.layer_norm"))?,
                own_project: packer.linear(&layer("0.SelfAttention."), &["q", "k", "v"])?,
                own_mix: packer.linear(&layer("0.SelfAttention."), &["o"])?,
                cross_norm: packer.norm(&layer("1.layer_norm"))?,
                cross_query: packer.linear(&layer("1.EncDecAttention."), &["q"])?,
                cross_memory: packer.linear(&layer("1.EncDecAttention."), &["k", "v"])?,
                cross_mix: packer.linear(&layer("1.EncDecAttention."), &["o"])?,
                feed_forward: packer.feed_forward(&layer("2."))?,
            });
        }
        Ok(Self {
            embedding: packer.embedding()?,
            blocks,
            final_norm: packer.norm("decoder.final_layer_norm")?,
            head: packer.linear("", &["lm_head"])?,
            bias: packer.position_bias("decoder")?,
            heads: packer.heads(),
        })
    }

    pub(super) fn start(&self, encoded: impl Iterator<Item = Result<Tensor>>) -> Result<Batch<'_>> {
        let mut prompts = Vec::new();
        for encoded in encoded {
            let encoded = encoded?;
            prompts.push(self.blocks.iter().map(|block| block.cross_memory.forward(&encoded)).collect::<Result<_>>()?);
        }
        Ok(Batch { decoder: self, prompts, rows: Vec::new() })
    }
}

#[derive(Clone)]
struct Sequence {
    prompt: usize,
    /// For each layer, the keys and values of its tokens so far.
    layers: Vec<Vec<f32>>,
}

pub(super) struct Batch<'a> {
    decoder: &'a Decoder,
    /// For each prompt and layer, the encoder's output as keys and values.
    prompts: Vec<Vec<Tensor>>,
    rows: Vec<Sequence>,
}

impl Batch<'_> {
    /// Gives each row its parent's cache, which is copied only where sequences part.
    fn fork(&mut self, rows: &[Row]) {
        let mut heirs = vec![0; self.rows.len()];
        rows.iter().for_each(|row| heirs[row.parent] += 1);
        let inherit = |row: &Row| {
            heirs[row.parent] -= 1;
            let parent = &mut self.rows[row.parent];
            if heirs[row.parent] == 0 {
                Sequence { prompt: parent.prompt, layers: std::mem::take(&mut parent.layers) }
            } else {
                parent.clone()
            }
        };
        self.rows = rows.iter().map(inherit).collect();
    }

    /// What each row takes from its own earlier tokens, whose keys and values it joins.
    fn attend_to_own(&mut self, layer: usize, projected: &Tensor) -> Result<Tensor> {
        let Decoder { heads, bias, .. } = self.decoder;
        let inner = heads.count * heads.width;
        let mut queries = Vec::with_capacity(self.rows.len() * inner);
        for (row, projected) in self.rows.iter_mut().zip(Values::of(projected)?.chunks_exact(3 * inner)) {
            let memory = &mut row.layers[layer];
            let position = memory.len() / (2 * inner);
            memory.extend_from_slice(&projected[inner..]);
            let start = queries.len();
            queries.extend_from_slice(&projected[..inner]);
            attend(&mut queries[start..], memory, *heads, |key, head| bias.between(position, key, head));
        }
        matrix(queries, inner)
    }

    /// What each row takes from its prompt.
    fn attend_to_prompts(&self, layer: usize, queries: &Tensor) -> Result<Tensor> {
        let inner = queries.dim(1)?;
        let mut queries = to_floats(queries)?;
        for (row, query) in self.rows.iter().zip(queries.chunks_exact_mut(inner)) {
            attend(query, &Values::of(&self.prompts[row.prompt][layer])?, self.decoder.heads, |_, _| 0.0);
        }
        matrix(queries, inner)
    }
}

impl Session for Batch<'_> {
    fn step(&mut self, rows: &[Row], first: bool) -> Result<Tensor> {
        let decoder = self.decoder;
        if first {
            let fresh = |row: &Row| Sequence { prompt: row.parent, layers: vec![Vec::new(); decoder.blocks.len()] };
            self.rows = rows.iter().map(fresh).collect();
        } else {
            self.fork(rows);
        }
        let tokens: Vec<u32> = rows.iter().map(|row| row.token).collect();
        let mut hidden = decoder.embedding.of(&tokens)?;
        for (layer, block) in decoder.blocks.iter().enumerate() {
            let projected = block.own_project.forward(&block.own_norm.of(&hidden)?)?;
            add_to(&mut hidden, &block.own_mix.forward(&self.attend_to_own(layer, &projected)?)?)?;
            let queries = block.cross_query.forward(&block.cross_norm.of(&hidden)?)?;
            add_to(&mut hidden, &block.cross_mix.forward(&self.attend_to_prompts(layer, &queries)?)?)?;
            block.feed_forward.add_to(&mut hidden)?;
        }
        decoder.head.forward(&decoder.final_norm.of(&hidden)?)
    }
}
