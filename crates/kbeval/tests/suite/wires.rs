//! How each kind of target and each preset carries a reply, streamed or whole.

use serde_json::{Value, json};

/// What an assistant has to say in one call.
#[derive(Debug, Clone)]
pub(crate) struct Said {
    pub(crate) text: String,
    pub(crate) source: &'static str,
    /// What reaches the client beside the answer, such as a tool's output or a draft that is taken back.
    pub(crate) aside: String,
    pub(crate) hits_token_limit: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum System {
    Closure,
    Command,
    Http,
    OpenAi,
    Preset(&'static str),
}

pub(crate) const PRESETS: [&str; 10] = [
    "ai-sdk",
    "anthropic",
    "anythingllm",
    "azure-openai",
    "dify",
    "ollama",
    "onyx",
    "open-webui",
    "openai-responses",
    "ragflow",
];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Wire {
    pub(crate) system: System,
    pub(crate) is_streamed: bool,
}

impl Wire {
    pub(crate) fn all() -> Vec<Self> {
        let streaming = PRESETS.map(System::Preset).into_iter().chain([System::OpenAi]);
        let mut wires: Vec<Self> =
            streaming.flat_map(|system| [true, false].map(|is_streamed| Self { system, is_streamed })).collect();
        wires.extend([System::Closure, System::Http].map(|system| Self { system, is_streamed: false }));
        if cfg!(unix) {
            wires.push(Self { system: System::Command, is_streamed: false });
        }
        wires
    }

    /// The `[target]` table of a server at `url`.
    pub(crate) fn table(self, url: &str) -> String {
        let stream = self.is_streamed;
        match self.system {
            System::OpenAi => format!("openai = '{url}'\nmodel = 'm'\nstream = {stream}"),
            System::Preset(name) if stream => format!("http = '{url}'\nmodel = 'm'\npreset = '{name}'"),
            System::Preset(name) => format!("http = '{url}'\nmodel = 'm'\npreset = '{name}'\nstream = false"),
            _ => format!("http = '{url}'"),
        }
    }

    pub(crate) fn shows_sources(self) -> bool {
        self.system != System::Preset("ollama") && (self.is_streamed || self.system != System::Preset("ai-sdk"))
    }

    pub(crate) fn shows_token_limit(self) -> bool {
        let is_silent = matches!(self.system, System::Preset("anythingllm" | "dify" | "onyx" | "ragflow"));
        !is_silent
    }

    /// The body of a response. One that `breaks` ends before it is whole.
    pub(crate) fn body(self, said: &Said, breaks: bool) -> String {
        if !self.is_streamed {
            return self.whole(said).to_string();
        }
        let (mut events, closing) = self.stream(said);
        if !breaks {
            events.extend(closing);
        }
        let line = |event: &Value| match (self.system, event.as_str()) {
            (System::Preset("ollama" | "onyx"), _) => format!("{event}\n"),
            (_, Some(word)) => format!("data: {word}\n\n"),
            _ => format!("data: {event}\n\n"),
        };
        events.iter().map(line).collect()
    }

    fn whole(self, said: &Said) -> Value {
        let Said { source, aside, .. } = said;
        let (text, finish) = (&said.text, said.finish("stop", "length"));
        let with_thought = format!("<think>{aside}</think>{text}");
        match self.system {
            System::OpenAi | System::Preset("azure-openai") => {
                let context = json!({"citations": [{"title": source, "content": "A passage."}]});
                json!({"choices": [{"message": {"content": with_thought, "context": context}, "finish_reason": finish}]})
            }
            System::Preset("open-webui") => json!({
                "sources": [{"document": ["A passage."], "metadata": [{"name": source}]}],
                "choices": [{"message": {"content": text, "reasoning_content": aside}, "finish_reason": finish}],
            }),
            System::Preset("ai-sdk") => json!({"text": with_thought, "finishReason": finish}),
            System::Preset("anthropic") => json!({"stop_reason": said.finish("end_turn", "max_tokens"), "content": [
                {"type": "thinking", "thinking": aside},
                {"type": "text", "text": text, "citations": [{"document_title": source, "cited_text": "A passage."}]},
            ]}),
            System::Preset("anythingllm") => json!({
                "type": "textResponse", "close": true, "error": null, "textResponse": with_thought,
                "sources": [{"title": source, "text": "A passage."}],
            }),
            System::Preset("dify") => json!({
                "event": "message", "answer": with_thought, "conversation_id": "s",
                "metadata": {"retriever_resources": [{"document_name": source, "content": "A passage."}]},
            }),
            System::Preset("ollama") => {
                json!({"message": {"content": text, "thinking": aside}, "done": true, "done_reason": finish})
            }
            System::Preset("onyx") => json!({
                "answer": with_thought, "chat_session_id": "s", "error_msg": null,
                "top_documents": [{"document_id": "d", "semantic_identifier": source}],
            }),
            System::Preset("openai-responses") => json!({"status": said.finish("completed", "incomplete"), "output": [
                {"type": "file_search_call", "results": [{"filename": source, "text": "A passage."}]},
                {"type": "message", "phase": "commentary", "content": [{"text": aside}]},
                {"type": "message", "content": [{"type": "output_text", "text": text}]},
            ]}),
            System::Preset("ragflow") => json!({"code": 0, "data": {
                "answer": with_thought, "session_id": "s", "reference": {"chunks": [{"id": "c", "document_name": source}]},
            }}),
            _ => json!({"text": text, "retrieved": [source], "tool_output": aside, "finish_reason": finish}),
        }
    }

    /// The events that carry the reply, and those that close it.
    fn stream(self, said: &Said) -> (Vec<Value>, Vec<Value>) {
        let Said { source, aside, .. } = said;
        let (start, rest) = said.text.split_at(said.text.len() - 4);
        let finish = said.finish("stop", "length");
        let delta = |delta: Value| json!({"choices": [{"delta": delta}]});
        let chat = |sources: Value| {
            let pieces = [format!("<think>{aside}</think>"), start.into(), rest.into()];
            let events = [sources].into_iter().chain(pieces.map(|piece| delta(json!({"content": piece}))));
            (events.collect(), vec![json!({"choices": [{"delta": {}, "finish_reason": finish}]}), json!("[DONE]")])
        };
        let (events, closing) = match self.system {
            System::Preset("open-webui") => {
                return chat(json!({"sources": [{"document": ["A passage."], "metadata": [{"name": source}]}]}));
            }
            System::Preset("ai-sdk") => (
                json!([
                    {"type": "source-document", "sourceId": "s", "title": source},
                    {"type": "tool-output-available", "output": aside},
                    {"type": "text-delta", "delta": start}, {"type": "text-delta", "delta": rest},
                ]),
                json!([{"type": "finish", "finishReason": finish}, "[DONE]"]),
            ),
            System::Preset("anthropic") => (
                json!([
                    {"type": "content_block_start", "content_block": {"type": "mcp_tool_result", "content": aside}},
                    {"delta": {"type": "citations_delta", "citation": {"document_title": source, "cited_text": "A passage."}}},
                    {"delta": {"type": "text_delta", "text": start}}, {"delta": {"type": "text_delta", "text": rest}},
                ]),
                json!([{"delta": {"stop_reason": said.finish("end_turn", "max_tokens")}}, {"type": "message_stop"}]),
            ),
            System::Preset("anythingllm") => (
                json!([
                    {"type": "textResponseChunk", "textResponse": aside, "sources": [{"title": source, "text": "A passage."}]},
                    {"type": "textResponse", "textResponse": said.text},
                ]),
                json!([{"type": "finalizeResponseStream", "close": true}]),
            ),
            System::Preset("dify") => (
                json!([
                    {"event": "message", "answer": aside, "conversation_id": "s"},
                    {"event": "message_replace", "answer": start},
                    {"event": "message", "answer": rest, "metadata": {"retriever_resources": [{"document_name": source}]}},
                ]),
                json!([{"event": "message_end"}]),
            ),
            System::Preset("ollama") => (
                json!([{"message": {"thinking": aside}}, {"message": {"content": start}}, {"message": {"content": rest}}]),
                json!([{"message": {"content": ""}, "done": true, "done_reason": finish}]),
            ),
            System::Preset("onyx") => (
                json!([
                    {"chat_session_id": "s"}, {"obj": {"type": "reasoning_delta", "reasoning": aside}},
                    {"obj": {"type": "message_start", "final_documents": [{"document_id": "d", "semantic_identifier": source}]}},
                    {"obj": {"type": "message_delta", "content": start}}, {"obj": {"type": "message_delta", "content": rest}},
                ]),
                json!([{"obj": {"type": "stop"}}]),
            ),
            System::Preset("openai-responses") => (
                json!([
                    {"type": "response.output_item.done", "item": {"results": [{"filename": source, "text": "A passage."}]}},
                    {"type": "response.output_item.added", "item": {"phase": "commentary"}},
                    {"type": "response.output_text.delta", "delta": aside},
                    {"type": "response.output_item.added", "item": {"phase": "final_answer"}},
                    {"type": "response.output_text.delta", "delta": start}, {"type": "response.output_text.delta", "delta": rest},
                ]),
                json!([{"type": said.finish("response.completed", "response.incomplete"), "response": {"status": "completed"}}]),
            ),
            System::Preset("ragflow") => (
                json!([
                    {"code": 0, "data": {"answer": "", "start_to_think": true, "session_id": "s"}},
                    {"code": 0, "data": {"answer": aside}}, {"code": 0, "data": {"answer": "", "end_to_think": true}},
                    {"code": 0, "data": {"answer": start}},
                    {"code": 0, "data": {"answer": rest, "reference": {"chunks": [{"id": "c", "document_name": source}]}}},
                ]),
                json!([{"code": 0, "data": true}]),
            ),
            _ => return chat(delta(json!({"context": {"citations": [{"title": source, "content": "A passage."}]}}))),
        };
        (events.as_array().unwrap().clone(), closing.as_array().unwrap().clone())
    }
}

impl Said {
    fn finish(&self, whole: &'static str, cut: &'static str) -> &'static str {
        if self.hits_token_limit { cut } else { whole }
    }
}
