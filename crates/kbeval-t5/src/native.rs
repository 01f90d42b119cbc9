//! Candle's whole model, unmodified: the reference for the fast engine.

use std::io::Cursor;

use candle_core::quantized::{GgmlDType, QTensor, gguf_file};
use candle_core::{DType, Device, Result, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::{quantized_t5, t5};
use candle_transformers::quantized_var_builder::VarBuilder as QuantizedBuilder;

use crate::session::{Network, Row, Session};
use crate::weights::Weights;

/// A clone shares the weights and has a cache of its own.
#[derive(Clone)]
pub(crate) enum Native {
    Float(t5::T5ForConditionalGeneration),
    Quantized(quantized_t5::T5ForConditionalGeneration),
}

impl Native {
    /// This checks every tensor's shape, and copies nothing.
    pub(crate) fn float(weights: &Weights) -> Result<Self> {
        let tensors = VarBuilder::from_tensors(weights.tensors.clone(), DType::F32, &Device::Cpu);
        t5::T5ForConditionalGeneration::load(tensors, &weights.config()?).map(Self::Float)
    }

    pub(crate) fn quantized(weights: Weights) -> Result<Self> {
        let config = serde_json::from_value(weights.json.clone()).map_err(candle_core::Error::wrap)?;
        quantized_t5::T5ForConditionalGeneration::load(quantize(weights)?, &config).map(Self::Quantized)
    }
}

impl Network for Native {
    /// Each prompt is encoded alone: Candle's encoder has no padding mask.
    fn start(&self, prompts: &[&[u32]]) -> Result<Box<dyn Session + '_>> {
        let mut model = self.clone();
        let mut encoded = Vec::new();
        for ids in prompts {
            let ids = Tensor::new(*ids, &Device::Cpu)?.unsqueeze(0)?;
            encoded.push(match &mut model {
                Self::Float(model) => model.encode(&ids)?,
                Self::Quantized(model) => model.encode(&ids)?,
            });
        }
        Ok(Box::new(NativeSession { fresh: self, encoded, rows: Vec::new() }))
    }
}

/// Matrices become Q8_0. Norms, position biases and the embedding, which Candle would only expand again, stay floats.
fn quantize(weights: Weights) -> Result<QuantizedBuilder> {
    let mut tensors = Vec::new();
    for (name, tensor) in weights.tensors {
        let is_matrix = tensor.rank() == 2 && !name.contains("relative_attention_bias") && name != "shared.weight";
        let fits = tensor.dims().last().is_some_and(|width| width % GgmlDType::Q8_0.block_size() == 0);
        tensors.push((
            name,
            QTensor::quantize(&tensor, if is_matrix && fits { GgmlDType::Q8_0 } else { GgmlDType::F32 })?,
        ));
    }
    let mut file = Cursor::new(Vec::new());
    gguf_file::write(
        &mut file,
        &[],
        &tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect::<Vec<_>>(),
    )?;
    drop(tensors);
    QuantizedBuilder::from_gguf_buffer(file.get_ref(), &Device::Cpu)
}

struct NativeSession<'a> {
    fresh: &'a Native,
    encoded: Vec<Tensor>,
    /// For each row, its prompt and a model that holds its cache.
    rows: Vec<(usize, Native)>,
}

impl Session for NativeSession<'_> {
    fn step(&mut self, rows: &[Row], first: bool) -> Result<Tensor> {
        self.rows = rows
            .iter()
            .map(|row| if first { (row.parent, self.fresh.clone()) } else { self.rows[row.parent].clone() })
            .collect();
        let mut logits = Vec::new();
        for (row, (prompt, model)) in rows.iter().zip(&mut self.rows) {
            let (token, encoded) = (Tensor::new(&[[row.token]], &Device::Cpu)?, &self.encoded[*prompt]);
            let next = match model {
                Native::Float(model) => model.decode(&token, encoded)?,
                Native::Quantized(model) => model.decode(&token, encoded)?,
            };
            logits.push(next.flatten_all()?);
        }
        Tensor::stack(&logits, 0)
    }
}
