//! Other tools' files, whose columns mean something else than their names do here.

use serde_json::{Value, json};

use super::names::squash;

pub(super) struct Layout {
    pub(super) name: &'static str,
    /// Squashed names. A file has this layout if it has all the columns of one of these lists.
    marks: &'static [&'static [&'static str]],
    columns: &'static [Column],
}

pub(super) struct Column {
    /// Squashed.
    name: &'static str,
    pub(super) field: &'static str,
    /// Converts a value. One that it cannot convert is left as it is.
    pub(super) read: Option<fn(&Value) -> Option<Value>>,
}

pub(super) const LAYOUTS: &[Layout] = &[
    Layout {
        name: "a file of Azure's evaluator, in which `truth` is the reference and `answer` the reply",
        marks: &[&["question", "truth", "context"], &["question", "truth", "latency"]],
        columns: &[
            Column { name: "truth", field: "answers", read: Some(without_sources) },
            Column { name: "answer", field: "text", read: None },
            Column { name: "context", field: "retrieved", read: Some(named_passages) },
            Column { name: "latency", field: "latency_ms", read: Some(milliseconds) },
        ],
    },
    Layout {
        name: "the questions of Azure's evaluator, in which `truth` is the reference",
        marks: &[&["question", "truth"]],
        columns: &[Column { name: "truth", field: "answers", read: Some(without_sources) }],
    },
    Layout {
        name: "a test set of Copilot Studio",
        marks: &[&["question", "expectedresponse"]],
        columns: &[
            Column { name: "expectedresponse", field: "answers", read: Some(whole) },
            Column { name: "actualresponse", field: "text", read: None },
        ],
    },
];

impl Layout {
    pub(super) fn fits(&self, header: &[String]) -> bool {
        let names: Vec<String> = header.iter().map(|column| squash(column)).collect();
        self.marks.iter().any(|marks| marks.iter().all(|mark| names.iter().any(|name| name == mark)))
    }

    pub(super) fn column(&self, column: &str) -> Option<&'static Column> {
        let name = squash(column);
        self.columns.iter().find(|known| known.name == name)
    }
}

/// One reference, however many lines it has.
fn whole(value: &Value) -> Option<Value> {
    Some(json!([value.as_str().filter(|text| !text.trim().is_empty())?]))
}

/// Whether it looks like `handbook.pdf` or `handbook.pdf#page=4`.
fn is_file_name(name: &str) -> bool {
    let file = name.split('#').next().unwrap_or_default();
    let is_ending =
        |ending: &str| (2..=4).contains(&ending.len()) && ending.bytes().all(|byte| byte.is_ascii_lowercase());
    !name.contains('\n') && file.rsplit_once('.').is_some_and(|(_, ending)| is_ending(ending))
}

/// A reference without the `[handbook.pdf]` that it ends in.
fn without_sources(value: &Value) -> Option<Value> {
    let mut text = value.as_str()?.trim();
    while let Some((before, name)) = text.trim_end_matches('.').strip_suffix(']').and_then(|open| open.rsplit_once('['))
        && is_file_name(name)
    {
        text = before.trim_end();
    }
    whole(&text.into())
}

/// Passages that blank lines part, each of which begins with its name and a colon.
fn named_passages(value: &Value) -> Option<Value> {
    let mut passages: Vec<(Option<&str>, String)> = Vec::new();
    for part in value.as_str()?.split("\n\n").map(str::trim).filter(|part| !part.is_empty()) {
        match (part.split_once(':').filter(|(name, _)| is_file_name(name)), passages.last_mut()) {
            (Some((name, text)), _) => passages.push((Some(name), text.trim().into())),
            (None, Some((_, text))) => text.extend(["\n\n", part]),
            (None, None) => passages.push((None, part.into())),
        }
    }
    Some(passages.into_iter().map(|(id, text)| json!({"id": id, "text": text})).collect())
}

/// From seconds. The evaluator writes -1 for a call that failed.
fn milliseconds(value: &Value) -> Option<Value> {
    let seconds = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    Some(if seconds < 0.0 { Value::Null } else { (seconds * 1000.0).into() })
}
