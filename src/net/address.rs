//! Server addresses, read as people paste them.

use std::fmt;
use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// What may not stand bare in a request target. `%` may, so that escaped text stays as it is.
const UNSAFE_IN_TARGET: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// The part of an address before `://`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scheme {
    /// `http`, port 80.
    Http,
    /// `https`, port 443.
    Https,
    /// `ws`, port 80.
    Ws,
    /// `wss`, port 443.
    Wss,
    /// `mqtt`, port 1883.
    Mqtt,
    /// `mqtts`, port 8883.
    Mqtts,
}

impl Scheme {
    const ALL: [Self; 6] = [Self::Http, Self::Https, Self::Ws, Self::Wss, Self::Mqtt, Self::Mqtts];

    /// The scheme as it is written.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Https => "https",
            Self::Ws => "ws",
            Self::Wss => "wss",
            Self::Mqtt => "mqtt",
            Self::Mqtts => "mqtts",
        }
    }

    fn default_port(self) -> u16 {
        match self {
            Self::Http | Self::Ws => 80,
            Self::Https | Self::Wss => 443,
            Self::Mqtt => 1883,
            Self::Mqtts => 8883,
        }
    }
}

/// Why a text is not an address. No message repeats the text, which may hold a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    /// There is no `://`.
    #[error("the address has no scheme; start it with one, as in https://example.com")]
    NoScheme,
    /// The scheme is not a [`Scheme`].
    #[error("the address has an unknown scheme; use http, https, ws, wss, mqtt or mqtts")]
    UnknownScheme,
    /// There is an `@` before the host.
    #[error("the address holds a user name or password; remove everything from :// to the @")]
    Userinfo,
    /// There is a `#`.
    #[error("the address has a fragment; remove the # and what follows it")]
    Fragment,
    /// The host is empty.
    #[error("the address has no host; put a name or an IP address after the scheme")]
    NoHost,
    /// The host is not a name.
    #[error(
        "the address's host may hold only ASCII letters, digits, '-', '_' and single dots; \
         write an international name in its xn-- form"
    )]
    BadHost,
    /// The host is a malformed or bare IPv6 address.
    #[error("the address's host is not a valid IPv6 address in brackets, such as [::1]:8080")]
    BadIpv6,
    /// The port is not a port, or is missing where there is no default.
    #[error("the address needs a port from 1 to 65535 after the host and a colon")]
    BadPort,
}

/// A scheme, host, port, path and query. It prints without the query, which may hold a token.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Address {
    scheme: Scheme,
    endpoint: Endpoint,
    target: String,
}

impl Address {
    /// Reads `scheme://host[:port][/path][?query]`, with any spaces, quotes or byte order mark around it.
    pub fn parse(text: &str) -> Result<Self, AddressError> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '"' || c == '\u{feff}');
        let (scheme, rest) = text.split_once("://").ok_or(AddressError::NoScheme)?;
        let scheme = Scheme::ALL
            .into_iter()
            .find(|known| known.as_str().eq_ignore_ascii_case(scheme))
            .ok_or(AddressError::UnknownScheme)?;
        let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err(AddressError::Userinfo);
        }
        if rest.contains('#') {
            return Err(AddressError::Fragment);
        }
        Ok(Self {
            scheme,
            endpoint: Endpoint::parse(authority, Some(scheme.default_port()))?,
            target: escape_target(target),
        })
    }

    /// The scheme.
    pub fn scheme(&self) -> Scheme {
        self.scheme
    }

    /// Whether the scheme asks for TLS.
    pub fn is_tls(&self) -> bool {
        matches!(self.scheme, Scheme::Https | Scheme::Wss | Scheme::Mqtts)
    }

    /// The host in lower case. An IPv6 address has no brackets.
    pub fn host(&self) -> &str {
        &self.endpoint.host
    }

    /// The port, or the scheme's default.
    pub fn port(&self) -> u16 {
        self.endpoint.port
    }

    /// The path, which starts with `/`. A trailing slash is kept.
    pub fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    /// What follows the `?`.
    pub fn query(&self) -> Option<&str> {
        self.target.split_once('?').map(|(_, query)| query)
    }

    /// The same server with another path and query. What a URL may not hold is percent-encoded.
    pub fn with_target(&self, path_and_query: &str) -> Self {
        Self { scheme: self.scheme, endpoint: self.endpoint.clone(), target: escape_target(path_and_query) }
    }

    pub(super) fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    pub(super) fn target(&self) -> &str {
        &self.target
    }

    /// The host, and the port unless it is the default: the value of a `Host` header.
    pub(super) fn authority(&self) -> String {
        let mut text = self.endpoint.to_string();
        if self.port() == self.scheme.default_port()
            && let Some(colon) = text.rfind(':')
        {
            text.truncate(colon);
        }
        text
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = self.scheme.as_str();
        write!(f, "{scheme}://{}{}", self.authority(), self.path())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Address({self})")
    }
}

fn escape_target(target: &str) -> String {
    let rest = target.strip_prefix('/').unwrap_or(target);
    format!("/{}", utf8_percent_encode(rest, UNSAFE_IN_TARGET))
}

/// A host and a port.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Endpoint {
    pub host: String,
    pub port: u16,
}

impl Endpoint {
    /// Reads `host:port` or `[v6]:port`.
    pub fn parse(text: &str, default_port: Option<u16>) -> Result<Self, AddressError> {
        let (host, port) = match text.strip_prefix('[') {
            Some(rest) => {
                let (inside, port) = rest.split_once(']').ok_or(AddressError::BadIpv6)?;
                let ip: Ipv6Addr = inside.parse().map_err(|_| AddressError::BadIpv6)?;
                (ip.to_string(), port)
            }
            None if text.matches(':').count() > 1 => return Err(AddressError::BadIpv6),
            None => {
                let (name, port) = text.split_at(text.find(':').unwrap_or(text.len()));
                check_name(name)?;
                (name.to_ascii_lowercase(), port)
            }
        };
        let port = match port {
            "" => default_port,
            _ => port.strip_prefix(':').and_then(|digits| digits.parse().ok()).filter(|&port| port != 0),
        };
        let port = port.ok_or(AddressError::BadPort)?;
        Ok(Self { host, port })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host.contains(':') {
            write!(f, "[{}]:{}", self.host, self.port)
        } else {
            write!(f, "{}:{}", self.host, self.port)
        }
    }
}

fn check_name(name: &str) -> Result<(), AddressError> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    let is_label = |label: &str| !label.is_empty() && label.bytes().all(allowed);
    if name.is_empty() {
        Err(AddressError::NoHost)
    } else if name.split_terminator('.').all(is_label) {
        Ok(())
    } else {
        Err(AddressError::BadHost)
    }
}
