//! The parts that the encoder and the decoder share.

use candle_core::{Device, Result, Tensor, bail};
use candle_transformers::models::t5::Config;
use kbeval_model::Precision;
use kbeval_model::internal::{Activation, Heads, Linear, add_to, gated, rms_norm, to_floats};

use crate::corrections::bias_table;
use crate::weights::Weights;

/// Turns Candle's tensors into packed layers.
pub(super) struct Packer {
    weights: Weights,
    precision: Precision,
    pub(super) config: Config,
}

impl Packer {
    pub(super) fn new(weights: Weights, precision: Precision) -> Result<Self> {
        Ok(Self { config: weights.config()?, weights, precision })
    }

    pub(super) fn heads(&self) -> Heads {
        Heads { count: self.config.num_heads, width: self.config.d_kv }
    }

    pub(super) fn embedding(&self) -> Result<Embedding> {
        Ok(Embedding(self.weights.get("shared.weight")?.clone()))
    }

    /// One product that gives the outputs of several of a layer's matrices, side by side.
    pub(super) fn linear(&mut self, layer: &str, matrices: &[&str]) -> Result<Linear> {
        let parts = matrices.iter().map(|matrix| self.weights.take(&format!("{layer}{matrix}.weight")));
        Linear::new(&Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 0)?, None, self.precision)
    }

    pub(super) fn norm(&mut self, name: &str) -> Result<Norm> {
        let weight = to_floats(&self.weights.take(&format!("{name}.weight"))?)?;
        Ok(Norm { weight, epsilon: self.config.layer_norm_epsilon as f32 })
    }

    pub(super) fn position_bias(&mut self, stack: &str) -> Result<PositionBias> {
        Ok(PositionBias {
            table: to_floats(&self.weights.take(&bias_table(stack))?)?,
            reach: self.config.relative_attention_num_buckets / 4,
            heads: self.config.num_heads,
        })
    }

    pub(super) fn feed_forward(&mut self, layer: &str) -> Result<FeedForward> {
        let is_gated = self.config.feed_forward_proj.gated;
        let activation = match self.config.feed_forward_proj.activation {
            _ if !is_gated => Activation::Relu,
            candle_nn::Activation::Relu => Activation::Relu,
            candle_nn::Activation::Gelu => Activation::Gelu,
            candle_nn::Activation::NewGelu | candle_nn::Activation::GeluPytorchTanh => Activation::TanhGelu,
            candle_nn::Activation::Silu | candle_nn::Activation::Swish => Activation::Silu,
            other => bail!("its activation {other:?} runs only on the native engine"),
        };
        let dense = format!("{layer}DenseReluDense.");
        Ok(FeedForward {
            norm: self.norm(&format!("{layer}layer_norm"))?,
            expand: self.linear(&dense, if is_gated { &["wi_0", "wi_1"] } else { &["wi"] })?,
            contract: self.linear(&dense, &["wo"])?,
            activation,
            is_gated,
        })
    }
}

pub(super) struct Embedding(Tensor);

impl Embedding {
    pub(super) fn of(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        to_floats(&self.0.index_select(&Tensor::new(tokens, &Device::Cpu)?, 0)?)
    }
}

pub(super) struct Norm {
    weight: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    pub(super) fn of(&self, hidden: &[f32]) -> Result<Tensor> {
        rms_norm(hidden, &self.weight, self.epsilon)
    }
}

/// The table that `corrections` spreads out: a row for each distance behind, then one for each distance ahead.
pub(super) struct PositionBias {
    table: Vec<f32>,
    reach: usize,
    heads: usize,
}

impl PositionBias {
    pub(super) fn between(&self, query: usize, key: usize, head: usize) -> f32 {
        let first_row = if key > query { 2 * self.reach } else { 0 };
        self.table[(first_row + query.abs_diff(key).min(self.reach)) * self.heads + head]
    }
}

pub(super) struct FeedForward {
    norm: Norm,
    expand: Linear,
    contract: Linear,
    activation: Activation,
    is_gated: bool,
}

impl FeedForward {
    pub(super) fn add_to(&self, hidden: &mut [f32]) -> Result<()> {
        let input = self.norm.of(hidden)?;
        let active = if self.is_gated {
            gated(&self.expand.forward(&input)?, self.activation)?
        } else {
            self.expand.activated(&input, self.activation)?
        };
        add_to(hidden, &self.contract.forward(&active)?)
    }
}
