//! DeBERTa-v3's encoder and classifier, on kbeval-model's kernels.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use candle_core::{DType, Device, Error, Result, Tensor, bail};
use kbeval_model::Precision;
use kbeval_model::internal::{
    Activation, Heads, Linear, Queries, Workers, add_and_normalize, layer_norm, self_attention, to_floats,
};

use crate::config::Config;
use crate::positions::{Buckets, Disentangled, Projected};

/// The stored tensors. Each is taken out as it is packed, so that no weights are in memory twice.
struct Stored<'a> {
    tensors: Mutex<HashMap<String, Tensor>>,
    config: &'a Config,
}

impl Stored<'_> {
    fn take(&self, name: &str) -> Result<Tensor> {
        let taken = self.tensors.lock().unwrap_or_else(PoisonError::into_inner).remove(name);
        taken.ok_or_else(|| Error::msg(format!("it has no tensor {name}")))
    }

    fn weight_and_bias(&self, layer: &str) -> Result<(Tensor, Tensor)> {
        let part = |part: &str| self.take(&format!("{layer}.{part}"))?.to_dtype(DType::F32);
        Ok((part("weight")?, part("bias")?))
    }

    fn linear(&self, layer: &str, precision: Precision) -> Result<Linear> {
        let (weight, bias) = self.weight_and_bias(layer)?;
        Linear::new(&weight, Some(&bias), precision)
    }

    fn norm(&self, layer: &str) -> Result<Norm> {
        let (weight, bias) = self.weight_and_bias(&format!("{layer}.LayerNorm"))?;
        if weight.dims() != [self.config.hidden_size] || bias.dims() != weight.dims() {
            bail!("{layer}.LayerNorm is not as wide as hidden_size");
        }
        Ok(Norm { weight: to_floats(&weight)?, bias: to_floats(&bias)?, epsilon: self.config.layer_norm_eps })
    }
}

struct Norm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    fn of(&self, rows: &Tensor) -> Result<Tensor> {
        layer_norm(to_floats(rows)?, &self.weight, &self.bias, self.epsilon)
    }

    fn of_sum(&self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        add_and_normalize(a, b, &self.weight, &self.bias, self.epsilon)
    }
}

struct Layer {
    /// Queries, keys and values in one product.
    project: Linear,
    position_queries: Projected,
    position_keys: Projected,
    mix: Linear,
    mixed_norm: Norm,
    expand: Linear,
    contract: Linear,
    output_norm: Norm,
}

impl Layer {
    fn new(stored: &Stored<'_>, index: usize, positions: &Tensor, heads: Heads, precision: Precision) -> Result<Self> {
        let name = |part: &str| format!("deberta.encoder.layer.{index}.{part}");
        let (query, query_bias) = stored.weight_and_bias(&name("attention.self.query_proj"))?;
        let (key, key_bias) = stored.weight_and_bias(&name("attention.self.key_proj"))?;
        let (value, value_bias) = stored.weight_and_bias(&name("attention.self.value_proj"))?;
        let square = [stored.config.hidden_size; 2];
        if [&query, &key, &value].iter().any(|weight| weight.dims() != square) {
            bail!("the attention of layer {index} is not as wide as hidden_size");
        }
        // Each of the three terms of a score has a query in it, so their common divisor goes into the queries.
        let divisor = (3.0 * heads.width as f64).sqrt();
        let (query, query_bias) = ((query / divisor)?, (query_bias / divisor)?);
        let of_positions = |weight: &Tensor, bias: &Tensor| {
            Projected::new(&Linear::new(weight, Some(bias), Precision::F32)?.forward(positions)?, heads.width)
        };
        let weights = Tensor::cat(&[&query, &key, &value], 0)?;
        let biases = Tensor::cat(&[&query_bias, &key_bias, &value_bias], 0)?;
        Ok(Self {
            project: Linear::new(&weights, Some(&biases), precision)?,
            position_queries: of_positions(&query, &query_bias)?,
            position_keys: of_positions(&key, &key_bias)?,
            mix: stored.linear(&name("attention.output.dense"), precision)?,
            mixed_norm: stored.norm(&name("attention.output"))?,
            expand: stored.linear(&name("intermediate.dense"), precision)?,
            contract: stored.linear(&name("output.dense"), precision)?,
            output_norm: stored.norm(&name("output"))?,
        })
    }
}

pub(crate) struct Network {
    /// It stays in its stored format, which is often half the size.
    embedding: Tensor,
    embedding_norm: Norm,
    buckets: Buckets,
    heads: Heads,
    layers: Vec<Layer>,
    pool: Linear,
    classify: Linear,
}

impl Network {
    pub(crate) fn new(
        tensors: HashMap<String, Tensor>,
        config: &Config,
        precision: Precision,
        workers: &Workers,
    ) -> Result<Self> {
        let stored = Stored { tensors: Mutex::new(tensors), config };
        let heads = Heads { count: config.num_attention_heads, width: config.hidden_size / config.num_attention_heads };
        let positions = stored.take("deberta.encoder.rel_embeddings.weight")?;
        let embedding = stored.take("deberta.embeddings.word_embeddings.weight")?;
        if positions.dims() != [2 * config.position_buckets, config.hidden_size]
            || embedding.dim(1)? != config.hidden_size
        {
            bail!("its embeddings do not have the sizes that config.json gives");
        }
        let positions = stored.norm("deberta.encoder")?.of(&positions)?;
        let indices: Vec<usize> = (0..config.num_hidden_layers).collect();
        let layers = workers.map(&indices, |index| Layer::new(&stored, *index, &positions, heads, precision));
        Ok(Self {
            embedding,
            embedding_norm: stored.norm("deberta.embeddings")?,
            buckets: Buckets::new(config),
            heads,
            layers: layers.into_iter().collect::<Result<_>>()?,
            pool: stored.linear("pooler.dense", Precision::F32)?,
            classify: stored.linear("classifier", Precision::F32)?,
        })
    }

    /// The classifier's logits for each sequence of tokens.
    pub(crate) fn logits(&self, sequences: &[&[u32]]) -> Result<Vec<Vec<f32>>> {
        let lengths: Vec<usize> = sequences.iter().map(|tokens| tokens.len()).collect();
        let mut hidden = self.embedded(sequences)?;
        for (index, layer) in self.layers.iter().enumerate() {
            let wanted = if index + 1 == self.layers.len() { Queries::First } else { Queries::All };
            hidden = self.through(layer, &hidden, &lengths, wanted)?;
        }
        self.classify.forward(&self.pool.activated(&hidden, Activation::Gelu)?)?.to_vec2()
    }

    /// The sum of the tokens' states, two thirds of the way through the layers.
    pub(crate) fn summed_states(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let mut hidden = self.embedded(&[tokens])?;
        for layer in &self.layers[..self.layers.len() * 2 / 3] {
            hidden = self.through(layer, &hidden, &[tokens.len()], Queries::All)?;
        }
        hidden.sum(0)?.to_vec1()
    }

    fn embedded(&self, sequences: &[&[u32]]) -> Result<Tensor> {
        let tokens = Tensor::new(sequences.concat(), &Device::Cpu)?;
        self.embedding_norm.of(&self.embedding.index_select(&tokens, 0)?)
    }

    fn through(&self, layer: &Layer, hidden: &Tensor, lengths: &[usize], wanted: Queries) -> Result<Tensor> {
        let mut positions = Disentangled::new(&self.buckets, &layer.position_queries, &layer.position_keys);
        let attended = self_attention(&layer.project.forward(hidden)?, lengths, self.heads, wanted, &mut positions)?;
        let kept = if wanted == Queries::First { first_rows(hidden, lengths)? } else { hidden.clone() };
        let mixed = layer.mixed_norm.of_sum(&layer.mix.forward(&attended)?, &kept)?;
        let expanded = layer.expand.activated(&mixed, Activation::Gelu)?;
        layer.output_norm.of_sum(&layer.contract.forward(&expanded)?, &mixed)
    }
}

fn first_rows(hidden: &Tensor, lengths: &[usize]) -> Result<Tensor> {
    let mut starts = Vec::new();
    let mut next = 0;
    for length in lengths {
        starts.push(next as u32);
        next += length;
    }
    hidden.index_select(&Tensor::new(starts, &Device::Cpu)?, 0)
}
