//! The conversations of a production log, and why each may be worth a look.

use kbeval_case::{Passage, Reply};
use serde_json::{Value, json};

use crate::read::cells::truth;
use crate::read::fields::Fields;
use crate::read::names::squash;
use crate::read::notes::Notes;

const RATING: [&str; 5] = ["rating", "feedback", "userrating", "userfeedback", "thumbs"];
const HANDED_OVER: [&str; 4] = ["handedover", "handover", "handoff", "handedoff"];

pub(super) struct Logged {
    pub(super) spot: String,
    pub(super) question: String,
    pub(super) reply: String,
    pub(super) history: String,
    pub(super) role: String,
    /// The documents that were retrieved, one a line.
    pub(super) sources: String,
    pub(super) rating: Option<String>,
    pub(super) handed_over: bool,
    /// Whether the user got an error, and no reply.
    pub(super) failed: bool,
}

pub(super) fn text(value: Value) -> String {
    if let Value::String(text) = value { text } else { value.to_string() }
}

impl Logged {
    /// Faults are left in `fields`.
    pub(super) fn read(fields: &mut Fields) -> Self {
        let own = |names: &[&str]| {
            let column = fields.own.iter().find(|(name, _)| names.contains(&&*squash(name)));
            column.map(|(_, value)| text(value.clone()))
        };
        let rating = own(&RATING);
        let own_handover = own(&HANDED_OVER);
        let passages = fields
            .take("retrieved", |list| Ok(serde_json::from_value::<Reply>(json!({"text": "", "retrieved": list})).ok()));
        let passages = passages.flatten().and_then(|reply| reply.retrieved).unwrap_or_default();
        let sources = passages.iter().filter_map(Passage::document).collect::<Vec<_>>().join("\n");
        let mut take = |field| fields.take(field, |value| Ok(text(value)));
        let [question, reply, history, role] =
            ["question", "text", "history", "role"].map(|field| take(field).unwrap_or_default());
        let failed = reply.is_empty() && take("error").is_some();
        let handed_over = match take("escalated").or(own_handover).as_deref().map(truth) {
            Some(Ok(handed_over)) => handed_over,
            Some(Err(cause)) => {
                fields.fault("escalated", cause);
                false
            }
            None => false,
        };
        Self { spot: fields.spot.clone(), question, reply, history, role, sources, rating, handed_over, failed }
    }
}

/// A number is bad in the lowest two fifths of a scale that ends at `top`, or at 5 if `top` is from 2 to 5.
pub(super) fn is_bad(rating: &str, top: f64, notes: &mut Notes) -> bool {
    match (rating.parse::<f64>(), squash(rating).trim_start_matches("thumbs")) {
        (Ok(number), _) => number <= if top <= 1.0 { 0.4 } else { 0.4 * top.max(5.0) },
        (_, "up" | "good" | "positive" | "like" | "liked" | "helpful" | "true" | "yes" | "neutral" | "none" | "na") => {
            false
        }
        (_, "down" | "bad" | "negative" | "dislike" | "disliked" | "unhelpful" | "nothelpful" | "false" | "no") => true,
        (_, "") => rating.contains('👎'),
        _ => {
            notes.add("a rating that is neither a number nor a word such as up or down was taken as bad, so that someone reads it");
            true
        }
    }
}
