//! A JSON Lines file that is only ever appended to.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use kbeval_case::{JsonLines, Line, write_json_line};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::error::{At, Result, RunError};

/// An append-only file of records that survives a kill at any moment.
///
/// Each record reaches the system before `append` returns, and the disk within about a second.
#[derive(Debug)]
pub(crate) struct Journal {
    file: File,
    path: PathBuf,
    length: u64,
    synced: Instant,
}

impl Journal {
    /// Opens or creates the file, and removes a torn last line.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path).at(path)?;
        let (length, unended) = whole_length(&mut file).at(path)?;
        file.set_len(length).and_then(|()| file.seek(SeekFrom::End(0))).at(path)?;
        if unended {
            file.write_all(b"\n").at(path)?;
        }
        Ok(Self { file, path: path.into(), length: length + u64::from(unended), synced: Instant::now() })
    }

    /// Appends one record, or leaves the file as it was.
    pub(crate) fn append(&mut self, record: &impl Serialize) -> Result<()> {
        let mut line = Vec::new();
        write_json_line(&mut line, record).at(&self.path)?;
        if let Err(error) = self.file.write_all(&line) {
            // Should this fail too, the next opening removes the torn line.
            let _ = self.file.set_len(self.length).and_then(|()| self.file.seek(SeekFrom::End(0)));
            return Err(error).at(&self.path);
        }
        self.length += line.len() as u64;
        if self.synced.elapsed() > Duration::from_secs(1) { self.sync() } else { Ok(()) }
    }

    pub(crate) fn sync(&mut self) -> Result<()> {
        self.synced = Instant::now();
        self.file.sync_data().at(&self.path)
    }
}

/// The length of the file without a torn last line, and whether its last line is whole but lacks its line feed.
fn whole_length(file: &mut File) -> io::Result<(u64, bool)> {
    let length = file.metadata()?.len();
    let mut tail = Vec::new();
    for reach in (12..64).map(|power| length.min(1 << power)) {
        tail.clear();
        file.seek(SeekFrom::Start(length - reach))?;
        Read::by_ref(file).take(reach).read_to_end(&mut tail)?;
        if reach == length || tail.contains(&b'\n') {
            break;
        }
    }
    let last = tail.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    let whole = serde_json::from_slice::<IgnoredAny>(last).is_ok();
    Ok((if whole { length } else { length - last.len() as u64 }, whole))
}

/// The records of a journal, passing over a torn last line without changing the file. A missing file has none.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<impl Iterator<Item = Result<Line<T>>> + use<T>> {
    let reader: Box<dyn BufRead + Send> = match whole_records(path) {
        Err(RunError::Io { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => Box::new(io::empty()),
        opened => Box::new(BufReader::with_capacity(1 << 16, opened?.0)),
    };
    // The limits were applied on the way in, and a saved line also holds its prompt.
    Ok(JsonLines::new(reader, path.display().to_string(), usize::MAX).map(|line| Ok(line?)))
}

/// The bytes of a journal without a torn last line, and whether they lack their last line feed.
pub(crate) fn whole_records(path: &Path) -> Result<(io::Take<File>, bool)> {
    let mut file = File::open(path).at(path)?;
    let (length, unended) = whole_length(&mut file).at(path)?;
    file.rewind().at(path)?;
    Ok((file.take(length), unended))
}
