//! `SHA256SUMS`, in the format of `sha256sum`.

use std::io;
use std::path::Path;

use crate::error::{At, Result};
use crate::hashing::hash_file;
use crate::names::{ALWAYS, MANIFEST, SOMETIMES, SUMS};
use crate::{Manifest, RunError, RunStatus};

/// The checksums of a folder, taking `run.json` from the file at `manifest`.
pub(crate) fn listing(folder: &Path, manifest: &Path) -> Result<String> {
    let mut sums = String::new();
    for name in ALWAYS.into_iter().chain(SOMETIMES) {
        let path = if name == MANIFEST { manifest.into() } else { folder.join(name) };
        if path.exists() {
            sums += &format!("{}  {name}\n", hash_file(&path)?);
        }
    }
    Ok(sums)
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
    for name in ALWAYS.into_iter().chain(SOMETIMES) {
        let listed = sums.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix([' ', '*'])?.strip_suffix(' '));
        match (listed, folder.join(name).exists()) {
            (Some(hash), true) if hash == hash_file(&folder.join(name))? => {}
            (Some(_), true) => faults.push(format!("{name} has changed")),
            (None, true) => faults.push(format!("{name} is not listed in {SUMS}")),
            (None, false) if SOMETIMES.contains(&name) => {}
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
