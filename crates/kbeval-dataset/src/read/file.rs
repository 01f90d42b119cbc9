//! Opening a file, and telling its kind.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use kbeval_case::{Limits, Problem};

use super::json;
use super::record::problem;

/// A file of replies in JSON Lines that is larger than this is streamed, and must be UTF-8.
const STREAM_FROM: u64 = 1 << 20;

/// The text of a file that holds JSON; `None` for a table.
pub(super) fn json_text<'a>(bytes: &'a [u8], name: &str) -> Result<Option<std::borrow::Cow<'a, str>>, Problem> {
    let lower = name.to_lowercase();
    let is_named = |endings: &[&str]| endings.iter().any(|ending| lower.ends_with(ending));
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf") || is_named(&[".csv", ".tsv"]) {
        return Ok(None);
    }
    let text = kbeval_sheet::decode(bytes, name).map_err(problem)?;
    Ok((is_named(&[".json", ".jsonl", ".ndjson"]) || text.trim_start().starts_with(['{', '['])).then_some(text))
}

/// Refuses a line that is far over the limit. In a JSON document, which may be all on one line, it looks at the texts.
pub(super) fn refuse_enormous(bytes: &[u8], name: &str, limits: &Limits) -> Result<(), Problem> {
    let is_document =
        name.to_lowercase().ends_with(".json") || bytes.starts_with(b"[") || super::traces::is_otlp(bytes);
    let separators: &[u8] = if is_document { b"\r\n\"" } else { b"\r\n" };
    kbeval_sheet::refuse_enormous(bytes, name, separators, limits.max_record_bytes).map_err(problem)
}

pub(super) fn open(path: &Path) -> Result<(String, BufReader<File>), Problem> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| Problem::new(&name, error))?;
    Ok((name, BufReader::with_capacity(1 << 16, file)))
}

pub(super) fn read_all(mut file: impl BufRead, name: &str) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map(|_| bytes).map_err(|error| Problem::new(name, error))
}

pub(super) fn is_large_json_lines(file: &mut BufReader<File>) -> bool {
    let is_large = file.get_ref().metadata().is_ok_and(|file| file.len() > STREAM_FROM);
    is_large
        && file.fill_buf().is_ok_and(|start| {
            std::str::from_utf8(start).map_or_else(|cut| cut.error_len().is_none(), |_| true)
                && json::is_json_lines(start)
                && !super::traces::is_otlp(start)
        })
}
