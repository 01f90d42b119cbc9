//! Hiding keys in whatever is saved or shown.

use std::cmp::Reverse;

use kbeval_case::Reply;
use serde_json::{Value, json};

use super::percent_encode;

/// What stands in a reply in the place of a key from the environment.
pub const HIDDEN: &str = "[hidden]";

/// A shorter value, such as a tenant's name or a dummy key, is left alone in replies, where hiding it would change
/// ordinary words.
pub(crate) const SHORTEST_KEY: usize = 8;

/// Replaces the [keys](crate::Target::keys) of a target.
#[doc(hidden)]
pub struct Redactor {
    /// Each key as it is, in an address and in JSON. The longest come first, since one may be the start of another.
    forms: Vec<String>,
}

impl Redactor {
    /// Hides these keys.
    pub fn new(keys: impl IntoIterator<Item = String>) -> Self {
        let keys = keys.into_iter().filter(|key| !key.is_empty());
        let mut forms: Vec<String> =
            keys.flat_map(|key| [percent_encode(&key), key.replace('/', "\\/"), key]).collect();
        forms.sort_by_key(|form| Reverse(form.len()));
        forms.dedup();
        Self { forms }
    }

    /// A message without any key, and without the start of one where the message was shortened.
    pub fn message(&self, message: &str) -> String {
        let mut hidden = self.forms.iter().fold(message.to_owned(), |text, form| text.replace(form, HIDDEN));
        for form in self.forms.iter().filter(|_| message.contains('…')) {
            for (end, _) in form.char_indices().rev().take_while(|(end, _)| *end >= SHORTEST_KEY / 2) {
                hidden = hidden.replace(&format!("{}…", &form[..end]), &format!("{HIDDEN}…"));
            }
        }
        hidden
    }

    /// Hides the keys in every field of a reply, except those that `is_public` says may stay. True if there were any.
    pub fn reply(&self, reply: &mut Reply, is_public: impl Fn(&str) -> bool) -> bool {
        if self.forms.is_empty() {
            return false;
        }
        let hide = |text: &str| {
            let present = self.forms.iter().filter(|form| form.len() >= SHORTEST_KEY && text.contains(*form));
            present.filter(|form| !is_public(form)).fold(text.to_owned(), |text, form| text.replace(form, HIDDEN))
        };
        let Value::Object(fields) = json!(reply) else { return false };
        let hidden: serde_json::Map<_, _> =
            fields.iter().map(|(name, value)| (name.clone(), in_json(value, &hide))).collect();
        let is_changed = hidden != fields;
        if is_changed {
            *reply = Reply::salvage(hidden).unwrap_or_default();
        }
        is_changed
    }
}

fn in_json(json: &Value, hide: &dyn Fn(&str) -> String) -> Value {
    match json {
        Value::String(text) => hide(text).into(),
        Value::Array(items) => items.iter().map(|item| in_json(item, hide)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, item)| (hide(name), in_json(item, hide))).collect(),
        other => other.clone(),
    }
}
