//! A STUN or TURN server's address.

use rtc::ice::url::{ProtoType, SchemeType, Url};

use crate::freelay::IceServer;

pub struct Server {
    pub host: String,
    pub port: u16,
    pub is_turn: bool,
    pub is_udp: bool,
    pub given: IceServer,
}

impl Server {
    /// No message repeats the address, which may hold a password.
    pub fn parse(given: &IceServer) -> Result<Self, &'static str> {
        let text = given.url.trim().trim_end_matches('/').to_ascii_lowercase().replacen("://", ":", 1);
        if text.contains('@') {
            return Err("the address holds a user name or password; give them as username and credential");
        }
        let is_stun = text.starts_with("stun");
        // Some providers add a transport to STUN addresses too, which RFC 7064 does not allow.
        let text = if is_stun { text.trim_end_matches("?transport=udp") } else { &text };
        let url = Url::parse_url(text).ok().filter(|url| url.port != 0);
        let url = url.ok_or("the address is not stun:host, stun:host:port, turn:host or turn:host:port")?;
        let is_turn = matches!(url.scheme, SchemeType::Turn | SchemeType::Turns);
        if is_turn && (given.username.is_empty() || given.credential.is_empty()) {
            return Err("a TURN server needs a username and a credential");
        }
        let is_udp = url.proto == ProtoType::Udp && !url.is_secure();
        Ok(Self { host: url.host, port: url.port, is_turn, is_udp, given: given.clone() })
    }
}
