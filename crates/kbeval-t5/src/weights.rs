//! Reading a model's configuration and tensors.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::Path;

use candle_core::{DType, Device, Tensor};
use candle_transformers::models::t5::Config;
use safetensors::tensor::Metadata;
use serde_json::Value;

use crate::T5Error;
use crate::files::{CONFIG, Files};

/// Candle's configuration, also as JSON because the quantised model has a type of its own, and the tensors by name.
pub(crate) struct Weights {
    pub(crate) json: Value,
    pub(crate) tensors: HashMap<String, Tensor>,
}

const SINGLE: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

pub(crate) fn read_config(files: &mut Files<'_>) -> Result<Value, T5Error> {
    files.read(CONFIG, |bytes, path| {
        let json: Value = serde_json::from_slice(bytes).map_err(|error| T5Error::damaged(path, error))?;
        let not_t5 = |why: String| T5Error::BadFile {
            path: path.display().to_string(),
            cause: format!("{why}; give an encoder-decoder T5 model, such as google/flan-t5-small"),
        };
        if !matches!(json["model_type"].as_str(), Some("t5" | "mt5")) {
            return Err(not_t5(format!("its model_type is {}, not \"t5\"", json["model_type"])));
        }
        match serde_json::from_value::<Config>(json.clone()) {
            Ok(config) if config.is_encoder_decoder && config.relative_attention_num_buckets >= 4 => Ok(json),
            Ok(_) => Err(not_t5("it has no decoder".into())),
            Err(error) => Err(not_t5(error.to_string())),
        }
    })
}

impl Weights {
    pub(crate) fn read(files: &mut Files<'_>, json: Value) -> Result<Self, T5Error> {
        let sharded = files.find(SINGLE)?.is_none() && files.find(INDEX)?.is_some();
        let names = if sharded { files.read(INDEX, shard_names)? } else { BTreeSet::from([SINGLE.into()]) };
        let mut tensors = HashMap::new();
        for name in names {
            files.stream(&name, |file, path| {
                read_tensors(file, &mut tensors).map_err(|error| T5Error::damaged(path, error))
            })?;
        }
        Ok(Self { json, tensors })
    }

    pub(crate) fn config(&self) -> candle_core::Result<Config> {
        serde_json::from_value(self.json.clone()).map_err(candle_core::Error::wrap)
    }

    pub(crate) fn get(&self, name: &str) -> candle_core::Result<&Tensor> {
        self.tensors.get(name).ok_or_else(|| candle_core::Error::msg(format!("it has no tensor {name}")))
    }
}

fn shard_names(bytes: &[u8], path: &Path) -> Result<BTreeSet<String>, T5Error> {
    let index: Value = serde_json::from_slice(bytes).map_err(|error| T5Error::damaged(path, error))?;
    let shards = index["weight_map"].as_object().ok_or_else(|| T5Error::damaged(path, "it has no weight_map"))?;
    Ok(shards.values().filter_map(Value::as_str).map(String::from).collect())
}

/// Reads one tensor at a time, so that the file is never in memory beside them.
fn read_tensors(file: &mut dyn Read, tensors: &mut HashMap<String, Tensor>) -> candle_core::Result<()> {
    /// The format's own limit.
    const LONGEST_HEADER: u64 = 100_000_000;
    let mut buffer = Vec::new();
    let mut next = |length: u64, buffer: &mut Vec<u8>| {
        buffer.clear();
        Ok::<_, std::io::Error>(file.take(length).read_to_end(buffer)? as u64 == length)
    };
    let cut_short = || candle_core::Error::msg("it ends too early");
    next(8, &mut buffer)?;
    let length = u64::from_le_bytes(buffer[..].try_into().map_err(|_| cut_short())?);
    next(length.min(LONGEST_HEADER), &mut buffer)?;
    let header: Metadata =
        serde_json::from_slice(&buffer).map_err(|_| candle_core::Error::msg("it has no safetensors header"))?;
    let mut stored: Vec<_> = header.tensors().into_iter().collect();
    stored.sort_by_key(|(_, info)| info.data_offsets);
    for (name, info) in stored {
        if !next((info.data_offsets.1 - info.data_offsets.0) as u64, &mut buffer)? {
            return Err(cut_short());
        }
        // The embedding may be stored under up to three names.
        let key = if name.ends_with("embed_tokens.weight") { "shared.weight".into() } else { name };
        if let Entry::Vacant(place) = tensors.entry(key) {
            place.insert(
                Tensor::from_raw_buffer(&buffer, info.dtype.try_into()?, &info.shape, &Device::Cpu)?
                    .to_dtype(DType::F32)?,
            );
        }
    }
    if next(1, &mut buffer)? { Err(candle_core::Error::msg("it goes on after its last tensor")) } else { Ok(()) }
}
