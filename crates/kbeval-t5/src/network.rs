//! Candle's models in either precision, behind one way of stepping them.

use std::io::Cursor;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor, gguf_file};
use candle_core::{DType, Device, Result, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::{quantized_t5, t5};
use candle_transformers::quantized_var_builder::VarBuilder as QuantizedBuilder;

use crate::batched::Decoder;
use crate::weights::Weights;
use crate::{Engine, Precision};

/// One sequence to step: the row of the previous step that it continues, and its next input token.
/// At the first step `parent` is the index of a prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Row {
    pub(crate) parent: usize,
    pub(crate) token: u32,
}

/// Decoding over some encoded prompts.
pub(crate) trait Session {
    /// The logits of each row's next token, end to end. `first` starts the sequences afresh.
    fn step(&mut self, rows: &[Row], first: bool) -> Result<Vec<f32>>;
}

/// Candle's whole model. A clone shares the weights and has a cache of its own.
#[derive(Clone)]
pub(crate) enum Native {
    Float(t5::T5ForConditionalGeneration),
    Quantized(quantized_t5::T5ForConditionalGeneration),
}

pub(crate) struct Network {
    native: Native,
    batched: Option<Decoder>,
}

impl Network {
    pub(crate) fn new(weights: Weights, precision: Precision, engine: Engine) -> Result<Self> {
        let config = weights.config()?;
        // Loading the float model checks every tensor's shape, and copies nothing.
        let float = t5::T5ForConditionalGeneration::load(
            VarBuilder::from_tensors(weights.tensors.clone(), DType::F32, &Device::Cpu),
            &config,
        )?;
        let decoder = |tensor: &dyn Fn(&str) -> Result<QMatMul>| {
            (engine == Engine::Batched).then(|| Decoder::new(&config, tensor)).transpose()
        };
        if precision == Precision::F32 {
            let batched = decoder(&|name| Ok(QMatMul::Tensor(weights.get(name)?.clone())))?;
            return Ok(Self { native: Native::Float(float), batched });
        }
        drop(float);
        let own_config = serde_json::from_value(weights.json.clone()).map_err(candle_core::Error::wrap)?;
        let embedding = weights.get("shared.weight")?.clone();
        let builder = quantize(weights)?;
        let batched = decoder(&|name| match name {
            "shared.weight" => Ok(QMatMul::Tensor(embedding.clone())),
            _ => QMatMul::from_arc(builder.get_no_shape(name)?),
        })?;
        Ok(Self {
            native: Native::Quantized(quantized_t5::T5ForConditionalGeneration::load(builder, &own_config)?),
            batched,
        })
    }

    /// Encodes each prompt once, alone: Candle's encoder has no padding mask.
    pub(crate) fn start(&self, prompts: &[&[u32]]) -> Result<Box<dyn Session + '_>> {
        let mut model = self.native.clone();
        let encoded = prompts.iter().map(|ids| {
            let ids = Tensor::new(*ids, &Device::Cpu)?.unsqueeze(0)?;
            match &mut model {
                Native::Float(model) => model.encode(&ids),
                Native::Quantized(model) => model.encode(&ids),
            }
        });
        Ok(match &self.batched {
            Some(decoder) => Box::new(decoder.start(encoded)?),
            None => Box::new(NativeSession {
                fresh: &self.native,
                encoded: encoded.collect::<Result<_>>()?,
                rows: Vec::new(),
            }),
        })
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
    fn step(&mut self, rows: &[Row], first: bool) -> Result<Vec<f32>> {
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
            logits.extend(next.flatten_all()?.to_vec1::<f32>()?);
        }
        Ok(logits)
    }
}
