//! A model's files, from a folder or the hub, and the record of exactly which they were.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::{Loader, T5Error};

/// Exactly which model was loaded.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The hub name or folder.
    pub model: String,
    /// The hub commit from which every file came; `None` for a folder.
    pub commit: Option<String>,
    /// The SHA-256 of each file, by name.
    pub files: BTreeMap<String, String>,
}

pub(crate) const CONFIG: &str = "config.json";

pub(crate) struct Files<'a> {
    #[cfg_attr(not(feature = "hub"), allow(dead_code))]
    loader: &'a Loader,
    pub(crate) provenance: Provenance,
}

impl<'a> Files<'a> {
    /// Finds the model, and resolves its commit once so that all files belong together.
    pub(crate) fn open(loader: &'a Loader) -> Result<Self, T5Error> {
        let model = &loader.model;
        let is_hub_name = model.split('/').count() <= 2
            && model.split('/').all(|part| part.starts_with(|c: char| c.is_ascii_alphanumeric()))
            && model.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        let commit = match Path::new(model) {
            folder if folder.is_dir() && loader.revision.is_some() => {
                return Err(T5Error::unavailable(model, "a folder has no revisions; leave the revision out"));
            }
            folder if folder.is_dir() => None,
            file if file.exists() => {
                return Err(T5Error::unavailable(model, "that is a file; give the folder that holds config.json"));
            }
            #[cfg(feature = "hub")]
            _ if is_hub_name => Some(crate::hub::resolve(loader)?),
            _ if is_hub_name => {
                return Err(T5Error::unavailable(model, "there is no such folder, and the feature `hub` is off"));
            }
            _ => {
                return Err(T5Error::unavailable(
                    model,
                    "there is no such folder; give one, or a hub name such as google/flan-t5-small",
                ));
            }
        };
        Ok(Self { loader, provenance: Provenance { model: model.clone(), commit, files: BTreeMap::new() } })
    }

    /// Where a file lies; `None` when the model has no such file.
    pub(crate) fn find(&self, name: &str) -> Result<Option<PathBuf>, T5Error> {
        match &self.provenance.commit {
            #[cfg(feature = "hub")]
            Some(commit) => crate::hub::fetch(self.loader, commit, name),
            _ => Ok(Some(Path::new(&self.provenance.model).join(name)).filter(|path| path.is_file())),
        }
    }

    /// Parses a small file, and records its hash.
    pub(crate) fn read<T>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&[u8], &Path) -> Result<T, T5Error>,
    ) -> Result<T, T5Error> {
        self.stream(name, |file, path| {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).map_err(|error| T5Error::damaged(path, error))?;
            parse(&bytes, path)
        })
    }

    /// Has `parse` read a file to its end, and records the hash of the very bytes that it read.
    pub(crate) fn stream<T>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&mut dyn Read, &Path) -> Result<T, T5Error>,
    ) -> Result<T, T5Error> {
        let path = self.find(name)?.ok_or_else(|| {
            let needs = "a T5 model needs config.json, tokenizer.json and model.safetensors, which Transformers' save_pretrained writes";
            T5Error::unavailable(&self.provenance.model, format!("it has no {name}; {needs}"))
        })?;
        let file = File::open(&path)
            .map_err(|error| T5Error::BadFile { path: path.display().to_string(), cause: error.to_string() })?;
        let mut hashed = Hashed(file, Sha256::new());
        let parsed = parse(&mut hashed, &path)?;
        self.provenance
            .files
            .insert(name.into(), hashed.1.finalize().iter().map(|byte| format!("{byte:02x}")).collect());
        Ok(parsed)
    }
}

struct Hashed(File, Sha256);

impl Read for Hashed {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|read| self.1.update(&buffer[..*read]))
    }
}
