//! A guess at the settings that would read a response.

use std::collections::BTreeMap;

use kbeval_case::parse_json;
use serde_json::Value;

use super::events::{self, Format};

const TEXTS: [&str; 10] =
    ["answer", "response", "reply", "output", "text", "content", "delta", "token", "result", "message"];
const SOURCES: [&str; 9] = ["document_name", "filename", "file", "source", "path", "url", "title", "name", "id"];
const PASSAGES: [&str; 6] = ["text", "content", "page_content", "snippet", "chunk", "body"];
const ENDS: [&str; 6] = ["done", "end", "stop", "finish", "complete", "final"];

/// Lines for a `[target]` table; none where no text is found.
pub(crate) fn propose(body: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let documents: Vec<Value> = match parse_json(body.as_bytes()) {
        Ok(json) => vec![json],
        Err(_) => {
            let parsed = |(name, format)| {
                let (events, fault) = events::parse(format, body.as_bytes(), &[]);
                (fault.is_none() && !events.is_empty()).then_some((name, events))
            };
            let Some((name, events)) = [("ndjson", Format::Ndjson), ("sse", Format::Sse)].into_iter().find_map(parsed)
            else {
                return vec!["stream.format = \"text\"".into()];
            };
            lines.push(format!("stream.format = \"{name}\""));
            lines
                .extend(end_of(&events[events.len() - 1].json).map(|end| format!("stream.end = {}", Value::from(end))));
            events.into_iter().map(|event| event.json).collect()
        }
    };
    let mut found = Found::default();
    documents.iter().for_each(|json| found.walk(json, "$"));
    let is_named = |path: &str| {
        TEXTS.iter().any(|name| path.to_lowercase().rsplit('.').next().is_some_and(|last| last.contains(name)))
    };
    let Some((text, _)) = found.texts.iter().max_by_key(|(path, length)| (is_named(path), **length)) else {
        return Vec::new();
    };
    lines.push(format!("reply.text = {}", Value::from(text.as_str())));
    lines.extend(found.passages.into_iter().map(|(field, path)| format!("reply.{field} = {}", Value::from(path))));
    lines
}

fn end_of(last: &Value) -> Option<String> {
    let is_end = |word: &str| ENDS.iter().any(|end| word.to_lowercase().contains(end));
    last.as_object()?.iter().find_map(|(name, value)| match value {
        Value::Bool(true) if is_end(name) => Some(step("$", name)),
        Value::String(word) if is_end(word) && word.len() < 40 && !word.contains(['\'', ' ']) => {
            Some(format!("$[?{} == '{word}']", step("@", name)))
        }
        _ => None,
    })
}

fn step(path: &str, name: &str) -> String {
    let is_plain =
        !name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain && !name.is_empty() { format!("{path}.{name}") } else { format!("{path}[{}]", Value::from(name)) }
}

#[derive(Default)]
struct Found {
    /// How much text there is at each path.
    texts: BTreeMap<String, usize>,
    /// The fields and paths of the first list that looks like passages.
    passages: Vec<(&'static str, String)>,
}

impl Found {
    fn walk(&mut self, json: &Value, path: &str) {
        match json {
            Value::String(text) => *self.texts.entry(path.into()).or_default() += text.len(),
            Value::Object(fields) => fields.iter().for_each(|(name, value)| self.walk(value, &step(path, name))),
            Value::Array(items) => {
                let Some(first) = items.first() else { return };
                let is_named = ["source", "doc", "chunk", "hit", "context", "reference", "citation", "passage"]
                    .iter()
                    .any(|name| path.to_lowercase().contains(name));
                if !is_named {
                    self.walk(first, &format!("{path}[0]"));
                } else if self.passages.is_empty() {
                    self.passages.push(("retrieved", format!("{path}[*]")));
                    self.passages.extend(part(first, &SOURCES).map(|path| ("retrieved_source", path)));
                    self.passages.extend(part(first, &PASSAGES).map(|path| ("retrieved_text", path)));
                }
            }
            _ => {}
        }
    }
}

fn part(item: &Value, names: &[&str]) -> Option<String> {
    let is_there = |value: &Value| value.is_string() || value.is_number();
    names.iter().find_map(|name| match (is_there(&item[name]), is_there(&item["metadata"][name])) {
        (true, _) => Some(format!("$.{name}")),
        (_, true) => Some(format!("$.metadata.{name}")),
        _ => None,
    })
}
