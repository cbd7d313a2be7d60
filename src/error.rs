//! The error of a refused call.

use std::borrow::Cow;

/// Why a call was refused or a request failed. The numbers are stable, and retired ones stay reserved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum ErrorKind {
    /// A null, malformed, missing or non-UTF-8 argument or setting.
    InvalidArgument = 1,
    /// The call needs another state first, such as being signed in or connected.
    InvalidState = 2,
    /// Sending now would exceed a rate limit.
    RateLimited = 3,
    /// A size or count is past a stated limit.
    Limit = 4,
    /// The id or name is unknown, or no longer in use.
    NotFound = 5,
    /// No answer came in time.
    Timeout = 6,
    /// The connection ended first.
    Disconnected = 7,
    /// The peer could not be reached.
    Network = 8,
    /// The peer's certificate was not accepted.
    Certificate = 9,
    /// The peer answered with a refusal.
    Refused = 10,
    /// The peer sent something that its protocol does not allow.
    Protocol = 11,
    /// The operating system refused a thread, a socket, a file or random bytes.
    System = 12,
    /// A bug in this library. The client can only be destroyed.
    Panic = 13,
}

impl ErrorKind {
    /// A stable name in snake case.
    pub fn name(self) -> &'static str {
        match self {
            Self::InvalidArgument => "invalid_argument",
            Self::InvalidState => "invalid_state",
            Self::RateLimited => "rate_limited",
            Self::Limit => "limit",
            Self::NotFound => "not_found",
            Self::Timeout => "timeout",
            Self::Disconnected => "disconnected",
            Self::Network => "network",
            Self::Certificate => "certificate",
            Self::Refused => "refused",
            Self::Protocol => "protocol",
            Self::System => "system",
            Self::Panic => "panic",
        }
    }
}

/// A refusal, with a message that names the cause and, where there is one, the setting to change.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The class of the error.
    pub kind: ErrorKind,
    /// The cause, for a developer to read.
    pub message: Cow<'static, str>,
}

impl Error {
    /// Makes an error. A literal message allocates nothing.
    pub fn new(kind: ErrorKind, message: impl Into<Cow<'static, str>>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn argument(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    pub(crate) fn state(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::InvalidState, message)
    }

    pub(crate) fn limit(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }
}

/// The result of a call that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;
