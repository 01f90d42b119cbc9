//! From an API's own JSON to a reply.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use kbeval_case::Reply;
use serde_json::{Map, Value};
use serde_json_path::JsonPath;

use crate::TargetError;
use crate::call::{excerpt, reported_error};

const PASSAGE_LISTS: [&str; 3] = ["retrieved", "picked", "citations"];
const PASSAGE_PARTS: [&str; 4] = ["id", "text", "source", "score"];

#[derive(Debug)]
struct Field {
    written: String,
    path: JsonPath,
    /// For a path with a wildcard or filter, the list that it goes through, and the items that it selects there.
    through: Option<(JsonPath, JsonPath)>,
    has_matched: AtomicBool,
}

#[derive(Debug)]
pub(super) struct Mapping(BTreeMap<String, Field>);

impl Mapping {
    pub(super) fn new(paths: &BTreeMap<String, String>) -> Result<Self, TargetError> {
        let field = |(name, written): (&String, &String)| {
            let is_part = name.split_once('_').is_some_and(|(list, part)| {
                PASSAGE_LISTS.contains(&list) && PASSAGE_PARTS.contains(&part) && paths.contains_key(list)
            });
            if !is_part && !Reply::FIELDS.contains(&name.as_str()) {
                return Err(format!("a reply has no field `{name}`; it has {}", Reply::FIELDS.join(", ")));
            }
            let path = JsonPath::parse(written)
                .map_err(|error| format!("`{name}`: {written:?} is not a JSONPath such as $.answer: {error}"))?;
            Ok((
                name.clone(),
                Field { written: written.clone(), path, through: through(written), has_matched: false.into() },
            ))
        };
        let mut paths = paths.clone();
        if !paths.is_empty() {
            paths.entry("text".into()).or_insert_with(|| "$.text".into());
        }
        paths.iter().map(field).collect::<Result<_, String>>().map(Self).map_err(TargetError::fatal)
    }

    pub(super) fn read(&self, json: Value) -> Result<Reply, String> {
        if let Some(error) = reported_error(&json) {
            return Err(error);
        }
        let written = self.0.get("text").map_or("$.text", |field| &field.written);
        let fields =
            if self.0.is_empty() { json.as_object().cloned().unwrap_or_default() } else { self.fields(&json)? };
        if fields.get("text").is_none_or(Value::is_null) {
            return Err(format!(
                "the response has no text at {written}; give its JSONPath. It is: {}",
                excerpt(&json.to_string())
            ));
        }
        serde_json::from_value(fields.into()).map_err(|error| format!("the response cannot be read: {error}"))
    }

    /// The paths that found nothing in any reply.
    pub(super) fn warnings(&self) -> Vec<String> {
        let has_matched = |field: &Field| field.has_matched.load(Ordering::Relaxed);
        if !self.0.get("text").is_some_and(has_matched) {
            return Vec::new();
        }
        let unmatched =
            self.0.iter().filter(|(name, field)| Reply::FIELDS.contains(&name.as_str()) && !has_matched(field));
        unmatched
            .map(|(name, field)| format!("the path {} of `{name}` matched nothing in any reply", field.written))
            .collect()
    }

    fn fields(&self, json: &Value) -> Result<Map<String, Value>, String> {
        let mut fields = Map::new();
        for (name, field) in self.0.iter().filter(|(name, _)| Reply::FIELDS.contains(&name.as_str())) {
            let (found, items) = (field.path.query(json).all(), field.items(json));
            // A path finds nothing both in an empty list and when it is misspelt. Only the first means "nothing was
            // retrieved", and an item that went unseen could be a forbidden source.
            let is_flat = field.written.matches(['*', '?']).count() == 1 && !found.iter().any(|value| value.is_array());
            if PASSAGE_LISTS.contains(&&**name)
                && is_flat
                && items.as_ref().is_some_and(|items| items.len() > found.len())
            {
                return Err(format!("an item of `{name}` has nothing at {}", field.written));
            }
            let value = match &found[..] {
                [] if items.is_some_and(|items| items.is_empty())
                    && (PASSAGE_LISTS.contains(&&**name) || name == "extracts") =>
                {
                    Value::Array(Vec::new())
                }
                [] => Value::Null,
                [only] => (*only).clone(),
                parts if matches!(&**name, "text" | "reasoning") => {
                    parts.iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join("\n").into()
                }
                items => items
                    .iter()
                    .flat_map(|item| item.as_array().map_or(std::slice::from_ref(*item), Vec::as_slice))
                    .cloned()
                    .collect(),
            };
            field.has_matched.fetch_or(!value.is_null(), Ordering::Relaxed);
            fields.insert(name.clone(), self.reshape(name, value)?);
        }
        Ok(fields)
    }

    /// Rebuilds each passage of a list from the paths of its parts, where there are any.
    fn reshape(&self, list: &str, value: Value) -> Result<Value, String> {
        let parts: Vec<_> =
            PASSAGE_PARTS.iter().filter_map(|part| Some((*part, self.0.get(&format!("{list}_{part}"))?))).collect();
        let passage = |item: &Value| {
            let part = |(part, field): &(&str, &Field)| match field.path.query(item).first() {
                None if matches!(*part, "id" | "source") => {
                    Err(format!("an item of `{list}` has no {part} at {}", field.written))
                }
                found => Ok((part.to_string(), found.cloned().unwrap_or_default())),
            };
            parts.iter().map(part).collect::<Result<Value, String>>()
        };
        match &value {
            _ if parts.is_empty() || value.is_null() => Ok(value),
            Value::Array(items) => items.iter().map(passage).collect(),
            item => passage(item),
        }
    }
}

impl Field {
    /// The items that the path's first wildcard or filter selects, if it goes through a list at all.
    fn items<'a>(&self, json: &'a Value) -> Option<Vec<&'a Value>> {
        let (list, items) = self.through.as_ref()?;
        list.query(json).first().filter(|list| list.is_array() || list.is_object()).map(|_| items.query(json).all())
    }
}

/// The paths up to a path's first wildcard or filter, without and with it.
fn through(path: &str) -> Option<(JsonPath, JsonPath)> {
    let fork = ["[*]", ".*", "[?"].iter().filter_map(|mark| path.find(mark)).min()?;
    let mut ends = path.match_indices([']', '*']).map(|(at, _)| at + 1).filter(|end| *end > fork);
    Some((JsonPath::parse(&path[..fork]).ok()?, ends.find_map(|end| JsonPath::parse(&path[..end]).ok())?))
}
