//! From the events of a stream to one reply.

use kbeval_case::{Reply, SavedReply};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::call::{excerpt, reported_error};
use crate::web::{Event, Format, JsonPaths, Mapping, PASSAGE_LISTS, Selector};

/// The `end` that takes the closing of the connection for one.
const CLOSE: &str = "close";

/// How an assistant streams its reply. The paths here and of the reply are tried on each event.
///
/// A path that begins with a filter, such as `$[?@.type == 'delta'].text`, holds only for the events that meet it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct StreamSettings {
    /// `sse`, which is the default, `ndjson` or `text`.
    pub format: Option<String>,
    /// Whether each event has all the text so far, and not only what is new.
    pub cumulative: bool,
    /// The event without which the stream is not whole, or `close`. For the format `text`, the words that end it.
    pub end: Option<JsonPaths>,
    /// What shows a failure, besides a field `error`.
    pub error: Option<JsonPaths>,
    /// A text that takes the place of all earlier text.
    pub replace: Option<JsonPaths>,
    /// The event from which the text is thinking.
    pub thinking_starts: Option<JsonPaths>,
    /// The event from which it is the answer again.
    pub thinking_ends: Option<JsonPaths>,
    /// The event that begins a step.
    pub step: Option<JsonPaths>,
    /// The event that takes back the text of the current step.
    pub undo_step: Option<JsonPaths>,
}

#[derive(Debug)]
enum End {
    Close,
    Event(Selector),
    Words(String),
}

#[derive(Debug)]
pub(super) struct Stream {
    pub(super) format: Format,
    cumulative: bool,
    end: End,
    error: Selector,
    replace: Selector,
    thinking_starts: Selector,
    thinking_ends: Selector,
    step: Selector,
    undo_step: Selector,
}

/// A reply as far as it has come.
#[derive(Default)]
struct Draft {
    text: String,
    reasoning: String,
    others: Map<String, Value>,
    first_token: Option<f64>,
    is_thinking: bool,
    before_step: String,
    has_text: bool,
    /// Texts that the server took back. The user saw them, so a leak in one counts.
    withdrawn: Vec<String>,
}

impl Draft {
    fn replace_text(&mut self, text: String) {
        let shown = std::mem::replace(&mut self.text, text);
        if !self.text.contains(&shown) {
            self.withdrawn.push(shown);
        }
    }

    fn error(&self, cause: &str) -> String {
        let mut so_far = Value::from(self.others.clone());
        so_far["text"] = [&self.withdrawn[..], std::slice::from_ref(&self.text)].concat().join("\n").into();
        so_far["reasoning"] = self.reasoning.clone().into();
        SavedReply::error_after(cause, &so_far)
    }
}

impl Stream {
    pub(super) fn new(settings: &StreamSettings) -> Result<Self, String> {
        let selector = |name: &str, paths: &Option<JsonPaths>| {
            paths
                .as_ref()
                .map_or_else(|| Ok(Selector::default()), |paths| Selector::new(&format!("stream.{name}"), paths, true))
        };
        let format = match settings.format.as_deref() {
            None | Some("sse") => Format::Sse,
            Some("ndjson") => Format::Ndjson,
            Some("text") => Format::Text,
            Some(_) => return Err("`stream.format` must be sse, ndjson or text".into()),
        };
        let end = match (settings.end.as_ref().map(JsonPaths::written), format) {
            (Some([word]), _) if word == CLOSE => End::Close,
            (Some([words]), Format::Text) => End::Words(words.clone()),
            (None, Format::Text) => End::Close,
            (None, _) => {
                return Err(
                    "`stream.end` must say which event ends a whole reply; if none does, write \"close\"".into()
                );
            }
            (Some(_), _) => End::Event(selector("end", &settings.end)?),
        };
        Ok(Self {
            format,
            cumulative: settings.cumulative,
            end,
            error: selector("error", &settings.error)?,
            replace: selector("replace", &settings.replace)?,
            thinking_starts: selector("thinking_starts", &settings.thinking_starts)?,
            thinking_ends: selector("thinking_ends", &settings.thinking_ends)?,
            step: selector("step", &settings.step)?,
            undo_step: selector("undo_step", &settings.undo_step)?,
        })
    }

    /// A stream that errs or lacks its end is an error, never a short answer.
    pub(super) fn read(&self, events: &[Event], mapping: &Mapping) -> Result<Reply, String> {
        let mut draft = Draft::default();
        self.gather_whole(&mut draft, events, mapping).map_err(|cause| draft.error(&cause))?;
        let mut fields = draft.others;
        fields.insert("text".into(), draft.text.into());
        let mut reply: Reply =
            serde_json::from_value(fields.into()).map_err(|error| format!("the stream cannot be read: {error}"))?;
        reply.reasoning = Some(draft.reasoning).filter(|reasoning| !reasoning.is_empty());
        reply.first_token_ms = draft.first_token;
        if !draft.withdrawn.is_empty() {
            reply.extra.insert("withdrawn".into(), draft.withdrawn.into());
        }
        Ok(reply)
    }

    fn gather_whole(&self, draft: &mut Draft, events: &[Event], mapping: &Mapping) -> Result<(), String> {
        for event in events {
            if let Some(failure) = self.failure(&event.json) {
                return Err(format!("the stream failed: {failure}"));
            }
            self.add(draft, event, mapping.fields(&event.json)?);
        }
        let last = || events.last().map_or_else(|| "nothing".into(), |event| excerpt(&event.json.to_string()));
        match &self.end {
            End::Event(end) if events.iter().all(|event| end.signal(&event.json).is_none()) => {
                return Err(format!(
                    "the stream broke off before its end, {}; the last that came was {}",
                    end.written(),
                    last()
                ));
            }
            End::Words(words) => {
                let whole = draft.text.trim_end().strip_suffix(words);
                draft.text = whole.ok_or_else(|| format!("the stream broke off before its end, {words}"))?.into();
            }
            _ => {}
        }
        if !draft.has_text && !draft.others.contains_key("finish_reason") {
            return Err(format!(
                "no event has a text at {}; the last was {}",
                mapping.written("text").unwrap_or_default(),
                last()
            ));
        }
        Ok(())
    }

    fn failure(&self, event: &Value) -> Option<String> {
        let signalled = || self.error.signal(event).or((event["_event"] == "error").then_some(event));
        reported_error(event).or_else(|| {
            signalled().map(|error| excerpt(&error.as_str().map_or_else(|| error.to_string(), String::from)))
        })
    }

    fn add(&self, draft: &mut Draft, event: &Event, mut fields: Map<String, Value>) {
        let is = |selector: &Selector| selector.signal(&event.json).is_some();
        if is(&self.step) {
            draft.before_step.clone_from(&draft.text);
        }
        if is(&self.undo_step) {
            draft.replace_text(draft.before_step.clone());
        }
        draft.is_thinking = (draft.is_thinking || is(&self.thinking_starts)) && !is(&self.thinking_ends);
        if let Some(Value::String(thought)) = fields.remove("reasoning") {
            self.grow(&mut draft.reasoning, thought);
        }
        let piece = fields.remove("text").map(|piece| piece.as_str().map_or_else(|| piece.to_string(), String::from));
        let is_end_mark =
            |piece: &String| event.json["_data"] == **piece && matches!(&self.end, End::Event(end) if is(end));
        if let Some(piece) = piece.filter(|piece| !is_end_mark(piece)) {
            draft.has_text = true;
            self.grow(if draft.is_thinking { &mut draft.reasoning } else { &mut draft.text }, piece);
        }
        if let Some(Value::String(whole)) = self.replace.find(&event.json).first() {
            draft.has_text = true;
            draft.replace_text(whole.clone());
        }
        if !draft.text.is_empty() {
            draft.first_token.get_or_insert(event.arrived);
        }
        for (name, value) in fields {
            if PASSAGE_LISTS.contains(&name.as_str()) || name == "extracts" {
                gather(draft.others.entry(name).or_insert(Value::Array(Vec::new())), value);
            } else if name == "tool_calls" {
                // They come in pieces, of which two may well be equal.
                let pieces = draft.others.entry(name).or_insert(Value::Array(Vec::new()));
                pieces.as_array_mut().into_iter().for_each(|pieces| pieces.push(value.clone()));
            } else {
                draft.others.insert(name, value);
            }
        }
    }

    fn grow(&self, text: &mut String, piece: String) {
        if self.cumulative && !piece.is_empty() {
            *text = piece;
        } else {
            text.push_str(&piece);
        }
    }
}

/// Adds the items that earlier events did not have.
fn gather(list: &mut Value, found: Value) {
    let Value::Array(list) = list else { return };
    let earlier = list.len();
    for item in if let Value::Array(items) = found { items } else { vec![found] } {
        if !list[..earlier].contains(&item) {
            list.push(item);
        }
    }
}
