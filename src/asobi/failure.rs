//! The one shape of everything that goes wrong with a request or a connection.

use crate::ErrorKind;
use crate::value::{Payload, Value};

/// Why a request or a connection failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message} ({code})")]
pub struct Failure {
    /// The class of the failure. [`ErrorKind::Refused`] means that the server answered.
    pub kind: ErrorKind,
    /// The HTTP status, or 0 on the socket and where no reply came.
    pub status: u16,
    /// The server's code, such as `auth.invalid_credentials`, or one of ours, such as `timeout`.
    pub code: String,
    /// The cause, for a developer to read.
    pub message: String,
    /// The server's details, if it gave any.
    pub details: Payload,
}

impl Failure {
    /// A failure that this side found, coded by its kind.
    pub fn local(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, status: 0, code: kind.name().to_owned(), message: message.into(), details: Payload::default() }
    }

    /// Reads a refusal: a REST body, or the payload of an `error` or an `rpc.error`.
    pub(super) fn refusal(status: u16, body: Value) -> Self {
        let error = [body.get("error"), body.get("payload").get("error")].into_iter().find(|error| !error.is_nothing());
        let error = error.unwrap_or(Value::ABSENT);
        let code = [error.get("code"), error, body.get("reason")].into_iter().find_map(Value::as_str);
        let code = code.map(str::to_owned).unwrap_or_else(|| match status {
            0 => "internal".to_owned(),
            401 => UNAUTHENTICATED.to_owned(),
            _ => format!("http_{status}"),
        });
        let message = error.get("message").as_str().map(str::to_owned).unwrap_or_else(|| match status {
            0 => format!("the server refused the request: {code}"),
            300..400 => format!("the server redirects (HTTP {status}), which is never followed: correct the url"),
            _ => format!("the server answered HTTP {status}"),
        });
        let mut details = Payload::from(error.get("details"));
        if !details.root().is_nothing() {
            details.set_raw(&serde_json::to_vec(&details.root()).unwrap_or_default());
        }
        Self { kind: ErrorKind::Refused, status, code, message, details }
    }

    /// Whether the server turned down the access token, and so did not act.
    pub(super) fn is_unauthenticated(&self) -> bool {
        self.kind == ErrorKind::Refused && matches!(self.code.as_str(), UNAUTHENTICATED | "invalid_token")
    }

    pub(super) fn player_changed() -> Self {
        Self::local(ErrorKind::InvalidState, "the player changed while this was under way")
    }

    pub(super) fn signed_out(message: impl Into<String>) -> Self {
        Self { code: UNAUTHENTICATED.to_owned(), ..Self::local(ErrorKind::InvalidState, message) }
    }
}

const UNAUTHENTICATED: &str = "unauthenticated";
