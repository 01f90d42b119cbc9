//! From one record to a saved reply.

use kbeval_case::{Problem, Reply, SavedReply};
use serde_json::{Map, Value, json};

use super::case::{unpack_source, value};
use super::cells::says_nothing;
use super::fields::Fields;
use super::names::SAVED_FIELDS;
use super::notes::Notes;
use super::record::{Form, Record};

/// Whether an `error` is a data frame's or a spreadsheet's way to say that there was none.
fn is_no_error(error: &Value) -> bool {
    error
        .as_str()
        .is_some_and(|text| says_nothing(text.trim()) || text.trim().eq_ignore_ascii_case("false") || text == "<NA>")
}

/// Whether a record is a saved reply as kbeval writes it, with no column that needs interpreting.
pub(super) fn is_native(record: &Record) -> bool {
    let names = || record.fields.iter().map(|(name, _)| name.as_str());
    matches!(record.form, Form::Json | Form::JsonLines)
        && !record.fields.iter().any(|(name, value)| name == "error" && is_no_error(value))
        && names().any(|name| name == "case_id")
        && names().all(|name| Reply::FIELDS.contains(&name) || SAVED_FIELDS.contains(&name))
}

pub(super) fn read_native(mut record: Record) -> Result<SavedReply, Problem> {
    serde_json::from_value(record.fields.drain(..).collect()).map_err(|error| Problem::new(record.place(), error))
}

/// Faults are left in `fields`.
pub(super) fn read(fields: &mut Fields, case_id: &str, notes: &mut Notes) -> Option<SavedReply> {
    let names = Reply::FIELDS.iter().chain(&SAVED_FIELDS[1..]);
    let mut reply: Map<String, Value> =
        names.filter_map(|field| Some((field.to_string(), value(fields, field, notes)?))).collect();
    if !fields.is_format_1 && fields.has("text") && reply.get("error").is_some_and(is_no_error) {
        reply.remove("error");
    }
    if let Some(texts) = value(fields, "retrieved_texts", notes) {
        match with_texts(reply.remove("retrieved"), texts) {
            Ok(passages) => reply.extend([("retrieved".into(), passages)]),
            Err(cause) => fields.fault("retrieved_texts", cause),
        }
    }
    if !fields.has("text") && !reply.contains_key("error") {
        fields.fault("text", "the reply has neither a text nor an `error`");
    }
    reply.entry("text").or_insert_with(|| "".into());
    reply.insert("case_id".into(), case_id.into());
    let mut saved: SavedReply =
        serde_json::from_value(reply.into()).map_err(|error| fields.fault("reply", error)).ok()?;
    if let Ok(reply) = &mut saved.result {
        reply.extra.append(&mut fields.own);
        if !fields.is_format_1 {
            reply.retrieved.iter_mut().flatten().for_each(unpack_source);
        }
    }
    Some(saved)
}

/// Joins the ids and the texts of what was retrieved, which Ragas keeps in two lists.
fn with_texts(ids: Option<Value>, texts: Value) -> Result<Value, String> {
    let list = |value| if let Value::Array(items) = value { items } else { vec![value] };
    let (ids, texts) = (ids.map(list).unwrap_or_default(), list(texts));
    if !ids.is_empty() && !texts.is_empty() && ids.len() != texts.len() {
        return Err(format!("it has {} passages, and there are {} ids", texts.len(), ids.len()));
    }
    let passage = |at: usize| match texts.get(at) {
        Some(whole @ Value::Object(_)) => whole.clone(),
        text => json!({"id": ids.get(at), "text": text}),
    };
    Ok((0..ids.len().max(texts.len()))
        .map(passage)
        .filter(|passage| *passage != json!({"id": null, "text": ""}))
        .collect())
}
