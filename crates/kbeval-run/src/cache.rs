//! Results that runs share.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::RunError;
use crate::error::At;
use crate::hashing::hash_lines;

/// A folder of judges' calls and model results, which any number of runs may use at once.
///
/// It never holds an assistant's replies. It only saves work: an entry that cannot be read or written is computed
/// again, and the folder can be deleted at any time.
#[derive(Debug, Clone)]
pub struct Cache(PathBuf);

impl Cache {
    /// Uses `folder`, and creates it if need be.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, RunError> {
        let folder = folder.as_ref();
        std::fs::create_dir_all(folder).at(folder)?;
        Ok(Self(folder.into()))
    }

    fn place(&self, key: &str) -> PathBuf {
        let hash = hash_lines(&[key]);
        self.0.join(&hash[..2]).join(&hash[2..])
    }

    /// What was put under `key`, if anything.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.place(key)).ok()?).ok()
    }

    /// Puts `value` under `key`, whole or not at all.
    pub fn put(&self, key: &str, value: &impl Serialize) {
        let place = self.place(key);
        let folder = place.parent().unwrap_or(&self.0);
        let write = || -> std::io::Result<()> {
            std::fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            std::io::Write::write_all(&mut file, &serde_json::to_vec(value)?)?;
            file.persist(&place)?;
            Ok(())
        };
        // The run has its own record of the result.
        let _ = write();
    }
}
