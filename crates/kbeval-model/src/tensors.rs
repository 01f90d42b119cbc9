//! Reading a model's configuration, tokenizer and tensors.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::Path;

use candle_core::{Device, Error, Tensor};
use safetensors::tensor::Metadata;
use serde_json::Value;
use tokenizers::Tokenizer;

use crate::source::CONFIG;
use crate::{Files, ModelError};

const SINGLE: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

fn bytes(file: &mut dyn Read, path: &Path) -> Result<Vec<u8>, ModelError> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(|error| ModelError::damaged(path, error))?;
    Ok(bytes)
}

fn json(file: &mut dyn Read, path: &Path) -> Result<Value, ModelError> {
    serde_json::from_slice(&bytes(file, path)?).map_err(|error| ModelError::damaged(path, error))
}

/// Reads `config.json`. `accept` turns it into settings, or says why the model is of the wrong kind.
pub fn read_config<T>(files: &mut Files, accept: impl FnOnce(Value) -> Result<T, String>) -> Result<T, ModelError> {
    files.read(CONFIG, |file, path| accept(json(file, path)?).map_err(|cause| ModelError::bad_file(path, cause)))
}

/// Reads `tokenizer.json`, set never to pad or cut a text.
pub fn read_tokenizer(files: &mut Files) -> Result<Tokenizer, ModelError> {
    files.read("tokenizer.json", |file, path| {
        let damaged = |error| ModelError::damaged(path, error);
        let mut tokenizer = Tokenizer::from_bytes(bytes(file, path)?).map_err(damaged)?;
        tokenizer.with_padding(None).with_truncation(None).map_err(damaged)?;
        Ok(tokenizer)
    })
}

/// Reads every tensor in the format in which it is stored, from one file or from shards.
pub fn read_tensors(files: &mut Files) -> Result<HashMap<String, Tensor>, ModelError> {
    let is_sharded = files.find(SINGLE)?.is_none() && files.find(INDEX)?.is_some();
    let names = if is_sharded { files.read(INDEX, shard_names)? } else { BTreeSet::from([SINGLE.into()]) };
    let mut tensors = HashMap::new();
    for name in names {
        files.read(&name, |file, path| {
            read_shard(file, &mut tensors).map_err(|error| ModelError::damaged(path, error))
        })?;
    }
    Ok(tensors)
}

fn shard_names(file: &mut dyn Read, path: &Path) -> Result<BTreeSet<String>, ModelError> {
    let index = json(file, path)?;
    let shards = index["weight_map"].as_object().ok_or_else(|| ModelError::damaged(path, "it has no weight_map"))?;
    Ok(shards.values().filter_map(Value::as_str).map(String::from).collect())
}

/// Reads one tensor at a time, so that the file is never in memory beside them.
fn read_shard(file: &mut dyn Read, tensors: &mut HashMap<String, Tensor>) -> candle_core::Result<()> {
    /// The format's own limit.
    const LONGEST_HEADER: u64 = 100_000_000;
    let mut buffer = Vec::new();
    let mut next = |length: u64, buffer: &mut Vec<u8>| {
        buffer.clear();
        Ok::<_, std::io::Error>(file.take(length).read_to_end(buffer)? as u64 == length)
    };
    let cut_short = || Error::msg("it ends too early");
    next(8, &mut buffer)?;
    let length = u64::from_le_bytes(buffer[..].try_into().map_err(|_| cut_short())?);
    next(length.min(LONGEST_HEADER), &mut buffer)?;
    let header: Metadata = serde_json::from_slice(&buffer).map_err(|_| Error::msg("it has no safetensors header"))?;
    let mut stored: Vec<_> = header.tensors().into_iter().collect();
    stored.sort_by_key(|(_, info)| info.data_offsets);
    for (name, info) in stored {
        if !next((info.data_offsets.1 - info.data_offsets.0) as u64, &mut buffer)? {
            return Err(cut_short());
        }
        tensors.insert(name, Tensor::from_raw_buffer(&buffer, info.dtype.try_into()?, &info.shape, &Device::Cpu)?);
    }
    if next(1, &mut buffer)? { Err(Error::msg("it goes on after its last tensor")) } else { Ok(()) }
}
