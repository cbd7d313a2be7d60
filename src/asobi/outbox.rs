//! What a session asks of the network.

use std::ops::Range;

use http::Method;

/// One HTTP exchange, WebSocket or UDP socket. A session ignores input from a link that it has finished with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link(pub(super) u64);

/// A REST request.
#[derive(Clone)]
pub struct HttpRequest {
    /// Its method.
    pub method: Method,
    /// Its path and query, percent-encoded, from the server's root.
    pub target: String,
    /// Its access token, or "".
    pub bearer: String,
    /// Its JSON body, or nothing.
    pub body: Vec<u8>,
}

/// One thing to do on a link.
#[derive(Clone, Copy)]
pub enum Output<'a> {
    /// Make this request.
    Request(&'a HttpRequest),
    /// Open the WebSocket at `/ws`.
    OpenSocket,
    /// Open a UDP socket to this `host:port`.
    OpenDatagram(&'a str),
    /// Send a text message.
    Text(&'a str),
    /// Send a WebSocket ping.
    Ping,
    /// Send a datagram.
    Datagram(&'a [u8]),
    /// Aim the UDP socket at the endpoint's next address.
    NextAddress,
    /// Send what is left, then close.
    Close,
    /// Close at once.
    Abort,
}

enum Stored {
    Request(HttpRequest),
    OpenDatagram(String),
    Text(Range<usize>),
    Datagram(Range<usize>),
    Plain(Output<'static>),
}

/// Outputs in order, in buffers that are reused.
#[derive(Default)]
pub struct Outbox {
    items: Vec<(Link, Stored)>,
    bytes: Vec<u8>,
    last_link: u64,
}

impl Outbox {
    /// The outputs.
    pub fn iter(&self) -> impl Iterator<Item = (Link, Output<'_>)> {
        self.items.iter().map(|(link, stored)| {
            let output = match stored {
                Stored::Request(request) => Output::Request(request),
                Stored::OpenDatagram(endpoint) => Output::OpenDatagram(endpoint),
                Stored::Text(range) => Output::Text(str::from_utf8(&self.bytes[range.clone()]).unwrap_or_default()),
                Stored::Datagram(range) => Output::Datagram(&self.bytes[range.clone()]),
                Stored::Plain(output) => *output,
            };
            (*link, output)
        })
    }

    /// Replaces another outbox's outputs with these.
    pub(super) fn move_into(&mut self, other: &mut Self) {
        other.items.clear();
        other.bytes.clear();
        std::mem::swap(&mut self.items, &mut other.items);
        std::mem::swap(&mut self.bytes, &mut other.bytes);
    }

    fn open(&mut self, stored: Stored) -> Link {
        self.last_link += 1;
        self.items.push((Link(self.last_link), stored));
        Link(self.last_link)
    }

    pub(super) fn request(&mut self, request: HttpRequest) -> Link {
        self.open(Stored::Request(request))
    }

    pub(super) fn open_socket(&mut self) -> Link {
        self.open(Stored::Plain(Output::OpenSocket))
    }

    pub(super) fn open_datagram(&mut self, endpoint: &str) -> Link {
        self.open(Stored::OpenDatagram(endpoint.to_owned()))
    }

    pub(super) fn push(&mut self, link: Link, output: Output<'static>) {
        self.items.push((link, Stored::Plain(output)));
    }

    /// Sends JSON as a text message.
    pub(super) fn text(&mut self, link: Link, json: &[u8]) {
        let range = self.store(json);
        self.items.push((link, Stored::Text(range)));
    }

    pub(super) fn datagram(&mut self, link: Link, bytes: &[u8]) {
        let range = self.store(bytes);
        self.items.push((link, Stored::Datagram(range)));
    }

    fn store(&mut self, bytes: &[u8]) -> Range<usize> {
        self.bytes.extend_from_slice(bytes);
        self.bytes.len() - bytes.len()..self.bytes.len()
    }
}
