//! The HTTP exchange that opens a WebSocket (RFC 6455, section 4.1).

use http::{Method, Response, StatusCode};
use tungstenite::handshake::client::{generate_key, generate_request};
use tungstenite::handshake::derive_accept_key;
use ureq_proto::client::MAX_RESPONSE_HEADERS;
use ureq_proto::parser::try_parse_response;

use super::exchange::{MAX_HEAD_BYTES, bad_request, request_head};
use super::link::Outbox;
use super::{Address, NetError, NetErrorKind, tls};

pub(super) struct Upgrade {
    accept_key: String,
    subprotocol: Option<String>,
    is_tls: bool,
}

impl Upgrade {
    /// Writes the request to `outbox`.
    pub fn start(address: &Address, subprotocol: Option<&str>, outbox: &mut Outbox) -> Result<Self, NetError> {
        let key = generate_key();
        let mut headers = vec![
            ("Connection", "Upgrade"),
            ("Upgrade", "websocket"),
            ("Sec-WebSocket-Version", "13"),
            ("Sec-WebSocket-Key", &key),
        ];
        headers.extend(subprotocol.map(|name| ("Sec-WebSocket-Protocol", name)));
        let request = request_head(address, Method::GET, &headers)?;
        outbox.extend(generate_request(request).map_err(bad_request)?.0);
        Ok(Self {
            accept_key: derive_accept_key(key.as_bytes()),
            subprotocol: subprotocol.map(str::to_owned),
            is_tls: address.is_tls(),
        })
    }

    /// Takes the server's answer from the front of `input`. Returns whether it has come.
    pub fn receive(&self, input: &mut Vec<u8>) -> Result<bool, NetError> {
        let failed =
            |cause: String| NetError::new(NetErrorKind::Upgrade, format!("the WebSocket upgrade failed: {cause}"));
        while let Some((used, response)) = try_parse_response::<MAX_RESPONSE_HEADERS>(input)
            .map_err(|error| failed(format!("the answer is not HTTP ({error})")))?
        {
            input.drain(..used);
            let status = response.status();
            if status == StatusCode::SWITCHING_PROTOCOLS {
                return self.verify(&response).map(|()| true).map_err(failed);
            }
            if !status.is_informational() {
                let mut cause = format!("the server answered HTTP {status}");
                if status == StatusCode::BAD_REQUEST && !self.is_tls {
                    cause = format!("{cause}; {}", tls::TRY_TLS);
                }
                return Err(failed(cause));
            }
        }
        if input.len() > MAX_HEAD_BYTES {
            return Err(failed(format!("the answer's headers take more than {MAX_HEAD_BYTES} bytes")));
        }
        Ok(false)
    }

    fn verify(&self, response: &Response<()>) -> Result<(), String> {
        let header = |name: &str| response.headers().get(name).map(|value| value.as_bytes());
        let lists = |name: &str, token: &str| {
            (response.headers().get_all(name).iter())
                .flat_map(|value| value.as_bytes().split(|&byte| byte == b','))
                .any(|item| item.trim_ascii().eq_ignore_ascii_case(token.as_bytes()))
        };
        let subprotocol = self.subprotocol.as_deref();
        if !lists("Upgrade", "websocket") || !lists("Connection", "upgrade") {
            Err("the answer lacks its Upgrade or Connection header; a proxy must pass them on".into())
        } else if header("Sec-WebSocket-Accept") != Some(self.accept_key.as_bytes()) {
            Err("the answer's Sec-WebSocket-Accept is wrong".into())
        } else if header("Sec-WebSocket-Extensions").is_some_and(|list| !list.is_empty()) {
            Err("the server chose an extension that was not offered".into())
        } else if header("Sec-WebSocket-Protocol") != subprotocol.map(str::as_bytes) {
            Err(match subprotocol {
                Some(name) => format!("the server did not accept the subprotocol {name:?}"),
                None => "the server chose a subprotocol that was not offered".into(),
            })
        } else {
            Ok(())
        }
    }
}
