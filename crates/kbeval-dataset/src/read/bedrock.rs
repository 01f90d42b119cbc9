//! The data sets of Amazon Bedrock's RAG evaluation.

use serde_json::{Value, json};

use super::items;
use super::notes::Notes;
use super::record::Record;

pub(super) const TURNS: &str = "conversationTurns";

/// A record of `conversationTurns` as one with kbeval's fields. Any other is left as it is.
pub(super) fn flattened(mut record: Record, notes: &mut Notes) -> Record {
    let is_turns = |(name, value): &(String, Value)| name == TURNS && value[0]["prompt"]["content"].is_array();
    let Some(at) = record.fields.iter().position(is_turns) else { return record };
    if record.fields.iter().any(|(name, _)| name == "question") {
        return record;
    }
    let (_, turns) = record.fields.remove(at);
    let Some((last, earlier)) = items(&turns).split_last() else { return record };
    let mut fields = vec![("question", text(&last["prompt"]).into()), ("answers", references(last).into())];
    if !earlier.is_empty() {
        notes.warn(format!("of several `{TURNS}` only the last is tested, with the others as its history"));
        fields.push(("history", earlier.iter().flat_map(history).collect()));
    }
    if let Some(said) = last["output"].get("text") {
        fields.push(("text", said.clone()));
        let retrieved = last["output"]["retrievedPassages"]["retrievalResults"].as_array();
        fields.extend(retrieved.map(|results| ("retrieved", results.iter().map(passage).collect())));
    }
    record.fields.extend(fields.into_iter().map(|(name, value)| (name.into(), value)));
    record
}

fn text(message: &Value) -> String {
    items(&message["content"]).iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
}

fn references(turn: &Value) -> Vec<String> {
    items(&turn["referenceResponses"]).iter().map(text).collect()
}

fn history(turn: &Value) -> [Value; 2] {
    let said = turn["output"]["text"].as_str().map(String::from).or_else(|| references(turn).into_iter().next());
    [
        json!({"role": "user", "text": text(&turn["prompt"])}),
        json!({"role": "assistant", "text": said.unwrap_or_default()}),
    ]
}

fn passage(result: &Value) -> Value {
    let names =
        [&result["name"], &result["location"]["s3Location"]["uri"], &result["metadata"]["x-amz-bedrock-kb-source-uri"]];
    let source = names.into_iter().find(|name| name.is_string());
    json!({"text": result["content"]["text"], "source": source, "metadata": result["metadata"]})
}
