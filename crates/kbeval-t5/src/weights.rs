//! A T5 model's configuration and tensors.

use std::collections::HashMap;

use candle_core::{DType, Error, Result, Tensor};
use candle_transformers::models::t5::Config;
use serde_json::Value;

/// Candle's configuration, also as JSON because the quantised model has a type of its own, and the tensors by name.
pub(crate) struct Weights {
    pub(crate) json: Value,
    pub(crate) tensors: HashMap<String, Tensor>,
}

/// The configuration, if it is that of an encoder-decoder T5.
pub(crate) fn accept_config(json: Value) -> std::result::Result<Value, String> {
    let not_t5 = |why: String| format!("{why}; give an encoder-decoder T5 model, such as google/flan-t5-small");
    if !matches!(json["model_type"].as_str(), Some("t5" | "mt5")) {
        return Err(not_t5(format!("its model_type is {}, not \"t5\"", json["model_type"])));
    }
    match serde_json::from_value::<Config>(json.clone()) {
        Ok(config) if config.is_encoder_decoder && config.relative_attention_num_buckets >= 4 => Ok(json),
        Ok(_) => Err(not_t5("it has no decoder".into())),
        Err(error) => Err(not_t5(error.to_string())),
    }
}

impl Weights {
    pub(crate) fn new(json: Value, stored: HashMap<String, Tensor>) -> Result<Self> {
        let mut tensors = HashMap::new();
        for (name, tensor) in stored {
            // The embedding may be stored under up to three names.
            let name = if name.ends_with("embed_tokens.weight") { "shared.weight".into() } else { name };
            tensors.insert(name, tensor.to_dtype(DType::F32)?);
        }
        Ok(Self { json, tensors })
    }

    pub(crate) fn config(&self) -> Result<Config> {
        serde_json::from_value(self.json.clone()).map_err(Error::wrap)
    }

    pub(crate) fn get(&self, name: &str) -> Result<&Tensor> {
        self.tensors.get(name).ok_or_else(|| missing(name))
    }

    /// Removes a tensor, so that it is freed once it has been packed.
    pub(crate) fn take(&mut self, name: &str) -> Result<Tensor> {
        self.tensors.remove(name).ok_or_else(|| missing(name))
    }
}

fn missing(name: &str) -> Error {
    Error::msg(format!("it has no tensor {name}"))
}
