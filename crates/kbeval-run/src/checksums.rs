//! `SHA256SUMS`, in the format of `sha256sum`.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::error::{At, Result};
use crate::folder::{CASES, Folder, JUDGEMENTS, MANIFEST, OUTPUTS, REVIEWS, SCORES, SUMS};
use crate::{Manifest, RunError, RunStatus};

/// The files that every ended run has, then those that some have.
const COVERED: [&str; 6] = [MANIFEST, CASES, OUTPUTS, SCORES, JUDGEMENTS, REVIEWS];
const ALWAYS: usize = 4;

#[derive(Default)]
pub(crate) struct Hasher(Sha256);

impl Hasher {
    pub(crate) fn finish(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn hash_file(path: &Path) -> Result<String> {
    let mut hasher = Hasher::default();
    io::copy(&mut BufReader::with_capacity(1 << 16, File::open(path).at(path)?), &mut hasher).at(path)?;
    Ok(hasher.finish())
}

/// Writes the checksums, taking `run.json` from the file at `manifest`.
pub(crate) fn write(folder: &Folder, manifest: &Path) -> Result<()> {
    let mut sums = String::new();
    for name in COVERED {
        let path = if name == MANIFEST { manifest.into() } else { folder.join(name) };
        if path.exists() {
            sums += &format!("{}  {name}\n", hash_file(&path)?);
        }
    }
    folder.replace(SUMS, |file| file.write_all(sums.as_bytes()))
}

/// Compares a run folder with its checksums, and says what differs. An empty list means that the run is intact.
///
/// This detects accidents and casual edits. It is no signature: whoever can write the folder can write the checksums.
pub fn verify(folder: impl AsRef<Path>) -> Result<Vec<String>> {
    let folder = folder.as_ref();
    let sums = match std::fs::read(folder.join(SUMS)) {
        Ok(sums) => String::from_utf8_lossy(&sums).into_owned(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let unfinished = Manifest::read(folder)?.status == RunStatus::Running;
            return Ok(vec![format!(
                "{SUMS} is missing{}",
                if unfinished { ", because the run has not ended" } else { "" }
            )]);
        }
        Err(error) => return Err(error).at(&folder.join(SUMS)),
    };
    let mut faults = Vec::new();
    for (index, name) in COVERED.into_iter().enumerate() {
        let listed = sums.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix([' ', '*'])?.strip_suffix(' '));
        match (listed, folder.join(name).exists()) {
            (Some(hash), true) if hash == hash_file(&folder.join(name))? => {}
            (Some(_), true) => faults.push(format!("{name} has changed")),
            (None, true) => faults.push(format!("{name} is not listed in {SUMS}")),
            (None, false) if index >= ALWAYS => {}
            (_, false) => faults.push(format!("{name} is missing")),
        }
    }
    Ok(faults)
}

/// Refuses to build on an ended run that has been altered, since new checksums would hide that.
pub(crate) fn require_intact(folder: &Path, manifest: &Manifest) -> Result<()> {
    match if manifest.status == RunStatus::Running { Vec::new() } else { verify(folder)? } {
        faults if faults.is_empty() => Ok(()),
        faults => Err(RunError::folder(
            folder,
            format!("it fails verification: {}; restore it, or use a new folder", faults.join(", ")),
        )),
    }
}
