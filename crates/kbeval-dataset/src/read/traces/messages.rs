//! Finding the question or the answer in whatever a span took or gave.

use serde_json::Value;

use super::items;
use super::span::structured;

pub(super) struct Speaker {
    /// `input` or `output`.
    pub(super) side: &'static str,
    /// What messages call them.
    roles: [&'static str; 2],
    /// The fields of an object that may hold their words, best first.
    fields: &'static [&'static str],
}

pub(super) const USER: Speaker = Speaker {
    side: "input",
    roles: ["user", "human"],
    fields: &["question", "query", "input", "message", "prompt", "text", "query_str", "user_input"],
};
pub(super) const ASSISTANT: Speaker = Speaker {
    side: "output",
    roles: ["assistant", "ai"],
    fields: &["answer", "response", "output", "result", "reply", "text", "content", "generation", "final_answer"],
};

/// Where frameworks wrap the real input or output.
const WRAPPERS: [&str; 7] =
    ["/choices/0/message/content", "/messages", "/generations/0/0", "/inputs", "/outputs", "/args/0", "/kwargs"];

/// LangChain keeps a message's fields under `data` or `kwargs`.
fn body(message: &Value) -> &Value {
    ["data", "kwargs"].iter().map(|name| &message[name]).find(|inner| inner.get("content").is_some()).unwrap_or(message)
}

/// A message may also be a pair of its role and its text.
fn role(message: &Value) -> Option<&str> {
    [&message["role"], &message["type"], &body(message)["type"], &message[0]].into_iter().find_map(Value::as_str)
}

fn is_by(message: &Value, speaker: &Speaker) -> bool {
    role(message).is_some_and(|role| speaker.roles.contains(&role))
}

fn text(message: &Value) -> Option<String> {
    let parts = body(message).get("parts").or(body(message).get("content")).or(message.get(1))?;
    let spoken = items(parts).iter().filter(|part| part["type"].as_str().is_none_or(|kind| kind == "text"));
    let joined =
        || spoken.filter_map(|part| part.get("content").or(part.get("text")).unwrap_or(part).as_str()).collect();
    Some(parts.as_str().map_or_else(joined, String::from))
}

/// The speaker's last message, or the first of their fields that an object has.
pub(super) fn words(content: &Value, speaker: &Speaker) -> Option<String> {
    match content {
        Value::String(text) => Some(text.clone()),
        // A model's call takes a batch of conversations.
        Value::Array(batch) if batch.len() == 1 && batch[0][0].is_object() => words(&batch[0], speaker),
        // An answer that came before the last question is not the answer to it.
        Value::Array(messages) => {
            let last = messages.iter().rfind(|message| is_by(message, speaker) || is_by(message, &USER))?;
            text(last).filter(|_| is_by(last, speaker))
        }
        _ if is_by(content, speaker) && text(content).is_some() => text(content),
        _ => match speaker.fields.iter().find_map(|name| content.get(name)) {
            Some(own) => words(own, speaker),
            None => {
                let wrapper = WRAPPERS.iter().find(|wrapper| content.pointer(wrapper).is_some())?;
                let inner = content.pointer(wrapper)?;
                // OpenLLMetry encodes what it wraps a second time.
                words(&if wrapper.ends_with("puts") { structured(inner) } else { inner.clone() }, speaker)
            }
        },
    }
}

/// Why the last message of an output ended.
pub(super) fn finish_reason(content: &Value) -> Option<String> {
    let last = items(content.get("messages").unwrap_or(content)).last().unwrap_or(content);
    let places = [
        "/finish_reason",
        "/response_metadata/finish_reason",
        "/response_metadata/stop_reason",
        "/choices/0/finish_reason",
        "/generations/0/0/generation_info/finish_reason",
    ];
    places.iter().find_map(|place| body(last).pointer(place)?.as_str()).map(String::from)
}
