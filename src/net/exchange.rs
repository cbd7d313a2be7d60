//! One HTTP/1.1 request and its response, as bytes in and out.

use http::header::{CONTENT_LENGTH, HOST, USER_AGENT};
use http::{HeaderName, HeaderValue, Method, Request};
use ureq_proto::BodyMode;
use ureq_proto::client::state::{RecvBody, RecvResponse};
use ureq_proto::client::{Call, RecvBodyResult, RecvResponseResult, SendRequestResult};

use super::link::Outbox;
use super::transport::Flow;
use super::{Address, NetError, NetErrorKind};

/// The most that a response's headers, or a chunk's framing, may take.
pub(super) const MAX_HEAD_BYTES: usize = 64 << 10;

enum Reading {
    Head(Call<RecvResponse>),
    Body(Call<RecvBody>),
    Done { must_close: bool },
}

pub(super) struct Exchange {
    request: Request<()>,
    request_body: Vec<u8>,
    limit: usize,
    reading: Reading,
    unparsed: Vec<u8>,
    pub status: u16,
    pub body: Vec<u8>,
}

/// A request with no body yet. Errors name a bad header but never show its value.
pub(super) fn request_head(
    address: &Address,
    method: Method,
    headers: &[(&str, &str)],
) -> Result<Request<()>, NetError> {
    let mut request = Request::builder()
        .method(method)
        .uri(address.target())
        .header(HOST, address.authority())
        .header(USER_AGENT, concat!("tickwire/", env!("CARGO_PKG_VERSION")));
    for &(name, value) in headers {
        let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            let cause = format!("the header {name:?} holds a line break or another character that headers may not");
            return Err(bad_request(cause));
        };
        request = request.header(name, value);
    }
    request.body(()).map_err(bad_request)
}

impl Exchange {
    /// Writes the request to `outbox`. The response's body may take `limit` bytes.
    pub fn start(mut request: Request<()>, body: &[u8], limit: usize, outbox: &mut Outbox) -> Result<Self, NetError> {
        let expects_body = matches!(*request.method(), Method::POST | Method::PUT | Method::PATCH);
        if expects_body || !body.is_empty() {
            (request.headers_mut()).insert(CONTENT_LENGTH, body.len().into());
        }
        Ok(Self {
            reading: Reading::Head(write_request(&request, body, outbox)?),
            request,
            request_body: body.to_vec(),
            limit,
            unparsed: Vec::new(),
            status: 0,
            body: Vec::new(),
        })
    }

    /// Writes the request again, for a connection that has not answered it.
    pub fn restart(&mut self, outbox: &mut Outbox) -> Result<(), NetError> {
        outbox.clear();
        self.reading = Reading::Head(write_request(&self.request, &self.request_body, outbox)?);
        Ok(())
    }

    /// Whether the request changes nothing on the server.
    pub fn is_safe_to_repeat(&self) -> bool {
        self.request.method().is_safe()
    }

    pub fn is_done(&self) -> bool {
        matches!(self.reading, Reading::Done { .. })
    }

    /// Whether the response is complete and the connection may carry another request.
    pub fn leaves_connection_usable(&self) -> bool {
        matches!(self.reading, Reading::Done { must_close: false }) && self.unparsed.is_empty()
    }

    pub fn receive(&mut self, bytes: &[u8]) -> Result<(), NetError> {
        let mut input = std::mem::take(&mut self.unparsed);
        input.extend_from_slice(bytes);
        // Decoding never makes bytes, so this is room enough for all of the input.
        let mut decoded = vec![0; input.len()];
        let mut at = 0;
        loop {
            match self.parse(&input[at..], &mut decoded)? {
                0 => break,
                used => at += used,
            }
        }
        input.drain(..at);
        self.unparsed = input;
        if self.unparsed.len() > MAX_HEAD_BYTES && !self.is_done() {
            let message = format!("the response's headers take more than {MAX_HEAD_BYTES} bytes");
            return Err(NetError::new(NetErrorKind::TooLarge, message));
        }
        Ok(())
    }

    /// Takes the next piece of the response, and returns its length.
    fn parse(&mut self, input: &[u8], decoded: &mut [u8]) -> Result<usize, NetError> {
        let (used, is_part_complete) = match &mut self.reading {
            Reading::Head(call) => {
                let (used, head) = call.try_response(input, false).map_err(bad_response)?;
                if let Some(head) = &head {
                    self.status = head.status().as_u16();
                }
                (used, head.is_some())
            }
            Reading::Body(call) => {
                let (used, made) = call.read(input, decoded).map_err(bad_response)?;
                let promised = match call.body_mode() {
                    BodyMode::LengthDelimited(left) => left,
                    _ => 0,
                };
                if promised.saturating_add((self.body.len() + made) as u64) > self.limit as u64 {
                    return Err(NetError::too_large("a response", self.limit));
                }
                // Doubling from the size of the first read could end at nearly twice the limit.
                let room = (self.body.len() + made).next_power_of_two().min(self.limit);
                self.body.reserve_exact(room - self.body.len());
                self.body.extend_from_slice(&decoded[..made]);
                (used, call.can_proceed() && !ends_with_connection(call))
            }
            Reading::Done { .. } => (0, false),
        };
        if is_part_complete {
            self.proceed();
        }
        Ok(used)
    }

    fn proceed(&mut self) {
        let done = |must_close| Reading::Done { must_close };
        self.reading = match std::mem::replace(&mut self.reading, done(true)) {
            Reading::Head(call) => match call.proceed() {
                Some(RecvResponseResult::RecvBody(call)) => Reading::Body(call),
                Some(RecvResponseResult::Cleanup(call)) => done(call.must_close_connection()),
                Some(RecvResponseResult::Redirect(_)) | None => done(true),
            },
            Reading::Body(call) => match call.proceed() {
                Some(RecvBodyResult::Cleanup(call)) => done(call.must_close_connection()),
                Some(RecvBodyResult::Redirect(_)) | None => done(true),
            },
            finished => finished,
        };
    }

    /// The server has closed the connection, which completes a body of no stated length.
    pub fn end(&mut self, flow: Flow) -> Result<(), NetError> {
        let message = match &self.reading {
            Reading::Body(call) if ends_with_connection(call) && flow == Flow::Ended => {
                self.proceed();
                return Ok(());
            }
            // RFC 9112, section 9.8.
            Reading::Body(call) if ends_with_connection(call) => {
                "the response has no stated length and TLS was not closed, so it may be cut short"
            }
            _ => "the server closed the connection before its response was complete",
        };
        Err(NetError::new(NetErrorKind::Io, message))
    }
}

fn ends_with_connection(call: &Call<RecvBody>) -> bool {
    call.body_mode() == BodyMode::CloseDelimited
}

fn write_request(request: &Request<()>, body: &[u8], outbox: &mut Outbox) -> Result<Call<RecvResponse>, NetError> {
    let mut call = Call::new(request.clone()).map_err(bad_request)?;
    if !body.is_empty() {
        call.force_send_body();
    }
    let mut call = call.proceed();
    let mut head = vec![0; MAX_HEAD_BYTES];
    while !call.can_proceed() {
        let count = call.write(&mut head).map_err(bad_request)?;
        outbox.extend(&head[..count]);
    }
    let call = match call.proceed().map_err(bad_request)? {
        Some(SendRequestResult::RecvResponse(call)) => Some(call),
        Some(SendRequestResult::SendBody(mut call)) => {
            call.consume_direct_write(body.len()).map_err(bad_request)?;
            outbox.extend(body);
            call.proceed()
        }
        Some(SendRequestResult::Await100(_)) | None => None,
    };
    call.ok_or_else(|| bad_request("the Expect header is not supported"))
}

pub(super) fn bad_request(cause: impl std::fmt::Display) -> NetError {
    NetError::new(NetErrorKind::Protocol, format!("the request cannot be sent: {cause}"))
}

fn bad_response(cause: ureq_proto::Error) -> NetError {
    let message = format!("the server's answer is not valid HTTP: {cause}");
    NetError::new(NetErrorKind::Protocol, message)
}
