//! A decoder that steps many sequences through one matrix product a layer.
//!
//! Candle's own decoder projects the encoder's output again at every step, and cannot batch prompts of different
//! lengths. Here that projection is made once a prompt, and each row attends to its own prompt without padding.

use candle_core::quantized::QMatMul;
use candle_core::{Device, Module, Result, Tensor};
use candle_nn::Activation;
use candle_transformers::models::t5::Config;

use crate::corrections::bias_table;
use crate::kernels::{Heads, attend, gelu, rms_norm};
use crate::network::{Row, Session};

struct Attention {
    norm: Vec<f32>,
    query: QMatMul,
    key: QMatMul,
    value: QMatMul,
    output: QMatMul,
}

struct Block {
    own: Attention,
    cross: Attention,
    norm: Vec<f32>,
    expand: QMatMul,
    gate: Option<QMatMul>,
    contract: QMatMul,
}

pub(crate) struct Decoder {
    embedding: Tensor,
    blocks: Vec<Block>,
    final_norm: Vec<f32>,
    head: QMatMul,
    /// A row of biases, one a head, for each distance up to `reach`.
    bias: Vec<f32>,
    reach: usize,
    heads: Heads,
    epsilon: f32,
    activation: Activation,
}

/// The keys and values of one layer, a row a position.
#[derive(Clone, Default)]
struct Memory {
    keys: Vec<f32>,
    values: Vec<f32>,
}

fn floats(tensor: &Tensor) -> Result<Vec<f32>> {
    tensor.flatten_all()?.to_vec1()
}

impl Decoder {
    pub(crate) fn new(config: &Config, matrix: &dyn Fn(&str) -> Result<QMatMul>) -> Result<Self> {
        let dense = |name: &str| match matrix(name)? {
            QMatMul::Tensor(tensor) | QMatMul::TensorF16(tensor) => Ok(tensor),
            QMatMul::QTensor(tensor) => tensor.dequantize(&Device::Cpu),
        };
        let block = |index: usize| {
            let norm = |layer: u8| floats(&dense(&format!("decoder.block.{index}.layer.{layer}.layer_norm.weight"))?);
            let part = |name: &str| matrix(&format!("decoder.block.{index}.layer.{name}.weight"));
            let attention = |layer: u8, kind: &str| {
                let part = |name: &str| part(&format!("{layer}.{kind}.{name}"));
                Result::Ok(Attention {
                    norm: norm(layer)?,
                    query: part("q")?,
                    key: part("k")?,
                    value: part("v")?,
                    output: part("o")?,
                })
            };
            let gated = config.feed_forward_proj.gated;
            Ok(Block {
                own: attention(0, "SelfAttention")?,
                cross: attention(1, "EncDecAttention")?,
                norm: norm(2)?,
                expand: part(if gated { "2.DenseReluDense.wi_0" } else { "2.DenseReluDense.wi" })?,
                gate: gated.then(|| part("2.DenseReluDense.wi_1")).transpose()?,
                contract: part("2.DenseReluDense.wo")?,
            })
        };
        Ok(Self {
            embedding: dense("shared.weight")?,
            blocks: (0..config.num_decoder_layers.unwrap_or(config.num_layers)).map(block).collect::<Result<_>>()?,
            final_norm: floats(&dense("decoder.final_layer_norm.weight")?)?,
            head: matrix("lm_head.weight")?,
            bias: floats(&dense(&bias_table("decoder"))?)?,
            reach: config.relative_attention_num_buckets / 4,
            heads: Heads { count: config.num_heads, width: config.d_kv },
            epsilon: config.layer_norm_epsilon as f32,
            activation: if config.feed_forward_proj.gated {
                config.feed_forward_proj.activation
            } else {
                Activation::Relu
            },
        })
    }

    pub(crate) fn start(&self, encoded: impl Iterator<Item = Result<Tensor>>) -> Result<Batch<'_>> {
        let project = |encoded: Result<Tensor>| {
            let encoded = encoded?.squeeze(0)?;
            let layer = |Block { cross, .. }: &Block| {
                Ok(Memory {
                    keys: floats(&cross.key.forward(&encoded)?)?,
                    values: floats(&cross.value.forward(&encoded)?)?,
                })
            };
            self.blocks.iter().map(layer).collect::<Result<Vec<_>>>()
        };
        Ok(Batch { decoder: self, prompts: encoded.map(project).collect::<Result<_>>()?, rows: Vec::new() })
    }

    fn normed(&self, hidden: &[f32], weight: &[f32]) -> Result<Tensor> {
        Tensor::from_vec(rms_norm(hidden, weight, self.epsilon), ((), weight.len()), &Device::Cpu)
    }

    fn feed_forward(&self, block: &Block, hidden: &mut [f32]) -> Result<()> {
        let input = self.normed(hidden, &block.norm)?;
        let expanded = product(&block.expand, &input)?;
        let active = match self.activation {
            Activation::NewGelu => Tensor::from_vec(gelu(floats(&expanded)?), expanded.shape(), &Device::Cpu)?,
            other => other.forward(&expanded)?,
        };
        let active = match &block.gate {
            Some(gate) => (active * product(gate, &input)?)?,
            None => active,
        };
        add(hidden, &product(&block.contract, &active)?)
    }
}

/// `rows` times the transpose of `matrix`.
///
/// A product first repacks its wide operand, which for a few rows costs more than the arithmetic. With the operands
/// swapped, the rows are repacked and the weights are read as they lie.
fn product(matrix: &QMatMul, rows: &Tensor) -> Result<Tensor> {
    match matrix {
        QMatMul::Tensor(weights) if rows.dim(0)? > 1 => weights.matmul(&rows.t()?)?.t()?.contiguous(),
        _ => matrix.forward(rows),
    }
}

fn add(hidden: &mut [f32], change: &Tensor) -> Result<()> {
    hidden.iter_mut().zip(floats(change)?).for_each(|(value, change)| *value += change);
    Ok(())
}

#[derive(Clone)]
struct Sequence {
    prompt: usize,
    layers: Vec<Memory>,
}

pub(crate) struct Batch<'a> {
    decoder: &'a Decoder,
    /// For each prompt and layer, the encoder's output as keys and values.
    prompts: Vec<Vec<Memory>>,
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
}

impl Session for Batch<'_> {
    fn step(&mut self, rows: &[Row], first: bool) -> Result<Vec<f32>> {
        let decoder = self.decoder;
        if first {
            self.rows = rows
                .iter()
                .map(|row| Sequence { prompt: row.parent, layers: vec![Memory::default(); decoder.blocks.len()] })
                .collect();
        } else {
            self.fork(rows);
        }
        let (heads, inner) = (decoder.heads, decoder.heads.count * decoder.heads.width);
        let tokens = Tensor::from_iter(rows.iter().map(|row| row.token), &Device::Cpu)?;
        let mut hidden = floats(&decoder.embedding.index_select(&tokens, 0)?)?;
        let mixed = |attention: &Attention, queries: Vec<f32>| {
            product(&attention.output, &Tensor::from_vec(queries, ((), inner), &Device::Cpu)?)
        };
        for (layer, block) in decoder.blocks.iter().enumerate() {
            let input = decoder.normed(&hidden, &block.own.norm)?;
            let project = |matrix: &QMatMul| floats(&product(matrix, &input)?);
            let (mut queries, keys, values) =
                (project(&block.own.query)?, project(&block.own.key)?, project(&block.own.value)?);
            for (index, (row, query)) in self.rows.iter_mut().zip(queries.chunks_mut(inner)).enumerate() {
                let memory = &mut row.layers[layer];
                memory.keys.extend(&keys[index * inner..][..inner]);
                memory.values.extend(&values[index * inner..][..inner]);
                let last = memory.keys.len() / inner - 1;
                let bias = |position: usize, head: usize| {
                    decoder.bias[(last - position).min(decoder.reach) * heads.count + head]
                };
                attend(query, &memory.keys, &memory.values, heads, bias);
            }
            add(&mut hidden, &mixed(&block.own, queries)?)?;

            let mut queries = floats(&product(&block.cross.query, &decoder.normed(&hidden, &block.cross.norm)?)?)?;
            for (row, query) in self.rows.iter().zip(queries.chunks_mut(inner)) {
                let memory = &self.prompts[row.prompt][layer];
                attend(query, &memory.keys, &memory.values, heads, |_, _| 0.0);
            }
            add(&mut hidden, &mixed(&block.cross, queries)?)?;
            decoder.feed_forward(block, &mut hidden)?;
        }
        floats(&product(&decoder.head, &decoder.normed(&hidden, &decoder.final_norm)?)?)
    }
}
