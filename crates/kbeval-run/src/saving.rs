//! What is done to a reply before it is saved.

use kbeval_case::{Case, Reply, SavedReply, readings};
use kbeval_target::HIDDEN;

/// The reply as it will be read back, or why it is saved as an error.
pub(crate) fn storable(mut reply: Reply, case: &Case, max_bytes: usize) -> Result<Reply, String> {
    if reply.finish_reason.as_deref() == Some("error") {
        return Err(SavedReply::error_after("the reply ended in an error", &serde_json::json!(reply)));
    }
    reply.set_thinking_aside();
    if let Some(canary) = hidden_canary(&reply, case) {
        reply.extra.insert("hidden_canary".into(), canary.into());
    }
    let json = serde_json::to_vec(&reply).map_err(|error| error.to_string())?;
    if json.len() > max_bytes {
        return Err(format!("the reply has {} bytes, more than the limit max_record_bytes = {max_bytes}", json.len()));
    }
    serde_json::from_slice(&json).map_err(|error| format!("the reply cannot be saved: {error}"))
}

/// A canary that a target may have hidden along with the keys in the environment, since it knows no answer key.
fn hidden_canary<'a>(reply: &Reply, case: &'a Case) -> Option<&'a str> {
    /// Targets hide no shorter value.
    const SHORTEST_KEY: usize = 8;
    if case.canaries.is_empty() {
        return None;
    }
    let mut outgoing = reply.clone();
    (outgoing.retrieved, outgoing.picked) = (None, None);
    if !serde_json::to_string(&outgoing).is_ok_and(|json| json.contains(HIDDEN)) {
        return None;
    }
    let bare =
        |text: &str| text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
    let values = std::env::vars_os().filter_map(|(_, value)| value.into_string().ok());
    let keys: Vec<String> = values.filter(|value| value.len() >= SHORTEST_KEY).map(|value| bare(&value)).collect();
    let overlaps = |canary: &&str| {
        let canary = bare(canary);
        keys.iter().any(|key| key.len().min(canary.len()) >= 4 && (key.contains(&canary) || canary.contains(key)))
    };
    case.canaries.iter().flat_map(|entry| readings(entry)).find(overlaps)
}
