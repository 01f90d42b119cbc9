//! OpenTelemetry traces in OTLP JSON, with the attributes of OpenInference or of the GenAI conventions.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use kbeval_case::Problem;
use serde_json::{Map, Value, json};

use super::names::Purpose;
use super::notes::Notes;
use super::record::{Form, Record, Records};

/// What OpenInference writes in the place of content that it was told to hide.
const REDACTED: &str = "__REDACTED__";
const QUESTION_FIELDS: [&str; 6] = ["question", "query", "input", "message", "prompt", "text"];
const ANSWER_FIELDS: [&str; 7] = ["answer", "response", "output", "result", "reply", "text", "content"];

pub(super) fn is_otlp(start: &[u8]) -> bool {
    let first_key = start.trim_ascii_start().strip_prefix(b"{").map(<[u8]>::trim_ascii_start);
    first_key.is_some_and(|key| key.starts_with(b"\"resourceSpans\""))
}

struct Span {
    is_root: bool,
    /// In nanoseconds.
    start: u64,
    end: u64,
    failure: Option<String>,
    attributes: Map<String, Value>,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// One record for each trace that has a question. A trace may span several lines.
pub(super) fn read(text: &str, name: &str, purpose: Purpose, notes: &mut Notes) -> Result<Records, Problem> {
    let mut traces: Vec<(String, Vec<Span>)> = Vec::new();
    let mut places = HashMap::new();
    for batch in serde_json::Deserializer::from_str(text).into_iter::<Value>() {
        let batch = batch.map_err(|error| Problem::new(name, format!("it is not valid JSON: {error}")))?;
        let scopes = items(&batch["resourceSpans"]).iter().flat_map(|resource| items(&resource["scopeSpans"]));
        for span in scopes.flat_map(|scope| items(&scope["spans"])) {
            let id = span["traceId"].as_str().ok_or_else(|| Problem::new(name, "a span has no `traceId`"))?;
            let place = *places.entry(id.to_owned()).or_insert(traces.len());
            if place == traces.len() {
                traces.push((id.into(), Vec::new()));
            }
            traces[place].1.push(Span::new(span));
        }
    }
    let (file, all): (Rc<str>, _) = (name.into(), traces.len());
    let record = |(id, spans): (String, Vec<Span>)| {
        let mut fields = fields(spans)?;
        fields.push((if purpose == Purpose::Cases { "id" } else { "trace_id" }.into(), id.clone().into()));
        Some(Ok(Record { file: file.clone(), spot: format!("trace {id}"), form: Form::Trace, fields }))
    };
    let records: Records = traces.into_iter().filter_map(record).collect();
    if records.is_empty() {
        return Err(Problem::new(name, "no trace has a question in `input.value` or `gen_ai.input.messages`"));
    }
    if records.len() < all {
        notes.warn(format!("traces with no readable question were passed over: {} of {all}", all - records.len()));
    }
    Ok(records)
}

fn fields(mut spans: Vec<Span>) -> Option<Vec<(String, Value)>> {
    spans.sort_by_key(|span| (!span.is_root, span.start));
    let speaking = || spans.iter().filter(|span| span.speaks());
    let (asker, question) = speaking().find_map(|span| Some((span, span.said("input", "user", &QUESTION_FIELDS)?)))?;
    // Without a span for the whole exchange, the last model call has the answer.
    let last = speaking()
        .filter(|span| span.has("output") || span.failure.is_some())
        .max_by_key(|span| (span.is_root, span.end));
    let mut fields = vec![("question", question.into())];
    match (
        spans[0].failure.as_ref().or(last.and_then(|span| span.failure.as_ref())),
        last.and_then(|span| span.said("output", "assistant", &ANSWER_FIELDS)),
    ) {
        (None, Some(answer)) => fields.push(("text", answer.into())),
        (failure, _) => fields.extend([
            ("text", "".into()),
            ("error", failure.map_or("the trace has no readable reply", String::as_str).into()),
        ]),
    }
    let ending =
        spans.iter().filter(|span| span.speaks()).filter_map(|span| Some((span.end, span.finish_reason()?))).max();
    fields.extend(ending.map(|(_, reason)| ("finish_reason", reason.into())));
    let searches: Vec<&Span> = spans.iter().filter(|span| span.is_search()).collect();
    let found: Vec<Option<Vec<Value>>> = searches.iter().map(|span| span.retrieved()).collect();
    if let Some(lists) = found.into_iter().collect::<Option<Vec<_>>>().filter(|lists| !lists.is_empty()) {
        fields.push(("retrieved", lists.concat().into()));
    }
    let picked: Vec<Value> = spans.iter().flat_map(|span| span.documents("reranker.output_documents")).collect();
    fields.extend((!picked.is_empty()).then(|| ("picked", picked.into())));
    let whole = if spans[0].is_root { &spans[0] } else { asker };
    fields.extend((whole.end > whole.start).then(|| ("latency_ms", ((whole.end - whole.start) as f64 / 1e6).into())));
    Some(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

impl Span {
    fn new(span: &Value) -> Self {
        let time = |field: &str| span[field].as_u64().or_else(|| span[field].as_str()?.parse().ok()).unwrap_or(0);
        let has_failed = span["status"]["code"] == 2 || span["status"]["code"] == "STATUS_CODE_ERROR";
        let message = span["status"]["message"].as_str().filter(|message| !message.is_empty());
        Self {
            is_root: span["parentSpanId"].as_str().is_none_or(str::is_empty),
            start: time("startTimeUnixNano"),
            end: time("endTimeUnixNano"),
            failure: has_failed.then(|| message.unwrap_or("the trace reports an error").into()),
            attributes: attributes(&span["attributes"]),
        }
    }

    fn kind(&self) -> &str {
        ["openinference.span.kind", "gen_ai.operation.name"]
            .iter()
            .find_map(|name| self.attributes.get(*name)?.as_str())
            .unwrap_or_default()
    }

    fn is_search(&self) -> bool {
        matches!(self.kind(), "RETRIEVER" | "retrieval")
    }

    fn speaks(&self) -> bool {
        !self.is_search()
            && !matches!(
                self.kind(),
                "RERANKER" | "EMBEDDING" | "TOOL" | "GUARDRAIL" | "EVALUATOR" | "embeddings" | "execute_tool"
            )
    }

    /// `side` is `input` or `output`.
    fn content(&self, side: &str) -> Option<&Value> {
        self.attributes.get(&format!("gen_ai.{side}.messages")).or(self.attributes.get(&format!("{side}.value")))
    }

    fn has(&self, side: &str) -> bool {
        self.content(side).is_some()
    }

    fn said(&self, side: &str, role: &str, names: &[&str]) -> Option<String> {
        words(&structured(self.content(side)?), role, names).filter(|text| text != REDACTED)
    }

    fn finish_reason(&self) -> Option<String> {
        let messages = self.content("output").map(structured).unwrap_or_default();
        let of_message = items(&messages).last().and_then(|message| message["finish_reason"].as_str());
        let of_call = || self.attributes.get("gen_ai.response.finish_reasons")?[0].as_str();
        of_message.or_else(of_call).map(String::from)
    }

    /// `None` where the search does not say what it found.
    fn retrieved(&self) -> Option<Vec<Value>> {
        if self.kind() == "RETRIEVER" {
            let documents = self.documents("retrieval.documents");
            // With no documents and some other output, it found things that cannot be read here.
            let has_other_output =
                self.content("output").map(structured).is_some_and(|output| output != json!([]) && output != "");
            return (!documents.is_empty() || !has_other_output).then_some(documents);
        }
        let listed = structured(self.attributes.get("gen_ai.retrieval.documents")?);
        Some(listed.as_array()?.iter().map(|document| passage(|field| document.get(field))).collect())
    }

    /// OpenInference spells a list out, as in `retrieval.documents.0.document.id`.
    fn documents(&self, list: &str) -> Vec<Value> {
        let field = |at: usize, field: &str| self.attributes.get(&format!("{list}.{at}.document.{field}"));
        let place = |name: &String| name.strip_prefix(list)?.split('.').nth(1)?.parse().ok();
        let places: BTreeSet<usize> = self.attributes.keys().filter_map(place).collect();
        places.into_iter().map(|at| passage(|name| field(at, name))).collect()
    }
}

fn passage<'a>(field: impl Fn(&str) -> Option<&'a Value>) -> Value {
    let metadata = field("metadata").map(structured).unwrap_or_default();
    let source = ["source", "file_name", "filename", "file_path", "url", "title"]
        .iter()
        .find_map(|name| metadata[name].as_str());
    let id = field("id").filter(|id| **id != REDACTED);
    let text =
        field("content").or(field("text")).cloned().or(id.or(field("metadata")).is_none().then(|| REDACTED.into()));
    json!({"id": id, "text": text, "source": source, "score": field("score"), "metadata": metadata})
}

/// A value that may be JSON in a string.
fn structured(value: &Value) -> Value {
    let parsed =
        value.as_str().filter(|text| text.starts_with(['{', '['])).and_then(|text| serde_json::from_str(text).ok());
    parsed.unwrap_or_else(|| value.clone())
}

/// The words of the last message by `role`, or of the first of `names` that an object has.
fn words(content: &Value, role: &str, names: &[&str]) -> Option<String> {
    match content {
        Value::String(text) => Some(text.clone()),
        Value::Array(messages) => {
            let message = messages.iter().rfind(|message| message["role"] == role)?;
            let parts = message.get("parts").or(message.get("content"))?;
            let spoken = items(parts).iter().filter(|part| part["type"].as_str().is_none_or(|kind| kind == "text"));
            let joined = || spoken.filter_map(|part| part.get("content").or(part.get("text"))?.as_str()).collect();
            Some(parts.as_str().map_or_else(joined, String::from))
        }
        _ => {
            let inner = content.pointer("/choices/0/message/content").or(content.get("messages"));
            words(names.iter().find_map(|name| content.get(name)).or(inner)?, role, names)
        }
    }
}

fn attributes(list: &Value) -> Map<String, Value> {
    items(list).iter().filter_map(|pair| Some((pair["key"].as_str()?.into(), plain(&pair["value"])))).collect()
}

/// OTLP wraps each value in the name of its type.
fn plain(value: &Value) -> Value {
    match value.as_object().and_then(|wrapped| wrapped.iter().next()).map(|(kind, inner)| (kind.as_str(), inner)) {
        Some(("arrayValue", list)) => items(&list["values"]).iter().map(plain).collect(),
        Some(("kvlistValue", list)) => attributes(&list["values"]).into(),
        Some(("intValue" | "doubleValue", Value::String(digits))) => digits.parse().map_or(Value::Null, Value::Number),
        Some((_, inner)) => inner.clone(),
        None => Value::Null,
    }
}
