//! TREC and BEIR files.

mod beir;
mod lines;
mod qrels;
mod run;

pub use qrels::Qrels;
pub use run::RunFile;

/// Why a file could not be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {cause}", line.map(|line| format!(", line {line}")).unwrap_or_default())]
#[non_exhaustive]
pub struct FileError {
    /// The file's name.
    pub file: String,
    /// The line, from 1, where one is to blame.
    pub line: Option<u64>,
    /// What is wrong.
    pub cause: String,
}

impl FileError {
    fn new(file: &str, line: Option<u64>, cause: impl ToString) -> Self {
        Self { file: file.into(), line, cause: cause.to_string() }
    }
}

fn open(path: &std::path::Path) -> Result<(std::fs::File, String), FileError> {
    let name = path.display().to_string();
    std::fs::File::open(path).map(|file| (file, name.clone())).map_err(|error| FileError::new(&name, None, error))
}
