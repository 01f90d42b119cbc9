//! A loopback server that answers by a function, in pieces.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

/// `respond` gets the request's head and body, and gives a status and the pieces of the response. Returns the address.
pub(crate) fn serve(mut respond: impl FnMut(&str, &str) -> (u16, Vec<Vec<u8>>) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let mut head = String::new();
            while stream.read_line(&mut head).unwrap() > 2 {}
            let length =
                head.lines().find_map(|line| line.strip_prefix("content-length: ")).map_or(0, |n| n.parse().unwrap());
            let mut body = vec![0; length];
            stream.read_exact(&mut body).unwrap();
            let (status, pieces) = respond(&head, &String::from_utf8(body).unwrap());
            let mut stream = stream.into_inner();
            stream.set_nodelay(true).unwrap();
            let _ = write!(stream, "HTTP/1.1 {status} X\r\nconnection: close\r\nretry-after-ms: 1\r\n\r\n");
            let _ = pieces.iter().try_for_each(|piece| stream.write_all(piece));
        }
    });
    url
}

pub(crate) fn whole(status: u16, body: impl ToString) -> (u16, Vec<Vec<u8>>) {
    (status, vec![body.to_string().into_bytes()])
}
