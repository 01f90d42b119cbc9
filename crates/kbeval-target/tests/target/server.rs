//! A loopback server that plays a script.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use serde_json::Value;

/// Serves one response a connection: a status line with any headers, and a body. An empty status drops the connection.
/// Returns the address, and each request's head and body.
pub(crate) fn serve(script: &[(&str, &str)]) -> (String, Receiver<(String, Value)>) {
    let (listener, (sender, seen)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let script: Vec<_> = script.iter().map(|(status, body)| (status.to_string(), body.to_string())).collect();
    std::thread::spawn(move || {
        for (status, body) in script {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let mut head = String::new();
            while stream.read_line(&mut head).unwrap() > 2 {}
            let length =
                head.lines().find_map(|line| line.strip_prefix("content-length: ")).map_or(0, |n| n.parse().unwrap());
            let mut sent = vec![0; length];
            stream.read_exact(&mut sent).unwrap();
            let _ = sender.send((head, serde_json::from_slice(&sent).unwrap_or_default()));
            if !status.is_empty() {
                let _ = write!(
                    stream.get_mut(),
                    "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                    body.len()
                );
            }
        }
    });
    (url, seen)
}
