//! Why a link failed.

/// The step at which a link failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetErrorKind {
    /// The address cannot be used.
    Address,
    /// The host's name did not resolve.
    Lookup,
    /// None of the host's addresses took the connection.
    Connect,
    /// The link did not open within `connect_timeout`.
    Timeout,
    /// The server's certificate was refused, or `ca_pem` is not valid.
    Certificate,
    /// TLS failed for another reason, or only one side speaks it.
    Tls,
    /// The server did not accept the WebSocket upgrade.
    Upgrade,
    /// The peer broke the rules of HTTP or WebSocket, or the request would have.
    Protocol,
    /// A message is past a size limit.
    TooLarge,
    /// The socket failed.
    Io,
}

/// A failure, with a message for the game's developer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct NetError {
    /// The step that failed.
    pub kind: NetErrorKind,
    /// Names the cause, and the setting to change if there is one.
    pub message: String,
    /// False only if no byte of the HTTP request was written, so that repeating it is safe.
    pub may_have_been_sent: bool,
}

impl NetError {
    pub(super) fn new(kind: NetErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), may_have_been_sent: false }
    }

    pub(super) fn io(error: std::io::Error) -> Self {
        Self::new(NetErrorKind::Io, format!("the socket failed: {error}"))
    }

    pub(super) fn too_large(what: &str, limit: usize) -> Self {
        let message = format!("the server sent {what} of more than {limit} bytes; raise max_message_bytes");
        Self::new(NetErrorKind::TooLarge, message)
    }

    /// Says which peer the failure is about.
    pub(super) fn at(mut self, peer: impl std::fmt::Display) -> Self {
        self.message = format!("{peer}: {}", self.message);
        self
    }
}
