//! A loopback server that answers by a function.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

/// `respond` gets the request's head and body. A response that is a JSON string goes out as its bare text.
/// Returns the address, and each request's body.
pub(crate) fn serve(
    mut respond: impl FnMut(&str, &Value) -> (u16, Value) + Send + 'static,
) -> (String, Receiver<Value>) {
    let (listener, (sender, seen)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let mut head = String::new();
            while stream.read_line(&mut head).unwrap() > 2 {}
            let length =
                head.lines().find_map(|line| line.strip_prefix("content-length: ")).map_or(0, |n| n.parse().unwrap());
            let mut sent = vec![0; length];
            stream.read_exact(&mut sent).unwrap();
            let body = serde_json::from_slice(&sent).unwrap_or_default();
            let (status, response) = respond(&head, &body);
            let _ = sender.send(body);
            let text = response.as_str().map_or_else(|| response.to_string(), String::from);
            let _ =
                write!(stream.get_mut(), "HTTP/1.1 {status} X\r\nconnection: close\r\nretry-after-ms: 1\r\n\r\n{text}");
        }
    });
    (url, seen)
}

pub(crate) fn chat(content: &str, finish_reason: &str) -> Value {
    json!({"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]})
}
