//! Name lookups, each on a thread of its own because the system's resolver blocks.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Weak, mpsc};

use dns_lookup::{AddrInfoHints, SockType};

use super::address::Endpoint;
use super::{NetError, NetErrorKind};

/// Turns a host into addresses. It may block, and is also asked about IP addresses.
pub trait Resolve: Send + Sync {
    /// The addresses of `host`, best first.
    fn resolve(&self, host: &str, port: u16) -> io::Result<Vec<SocketAddr>>;
}

impl<F: Fn(&str, u16) -> io::Result<Vec<SocketAddr>> + Send + Sync> Resolve for F {
    fn resolve(&self, host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
        self(host, port)
    }
}

/// Calls `getaddrinfo` even for an IP address, which the standard library does not: that is how
/// an IPv6-only network supplies its NAT64 route to an IPv4 server.
fn ask_system(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    let hints = AddrInfoHints { socktype: SockType::Stream.into(), ..AddrInfoHints::default() };
    let found = dns_lookup::getaddrinfo(Some(host), None, Some(hints))?;
    let with_port = |mut info: dns_lookup::AddrInfo| {
        info.sockaddr.set_port(port);
        info.sockaddr
    };
    Ok(found.flatten().map(with_port).collect())
}

/// Starts lookups.
pub(super) struct Resolver {
    resolve: Arc<dyn Resolve>,
    /// Weak, so that a lookup which outlives the event loop keeps no descriptor open.
    waker: Weak<mio::Waker>,
}

impl Resolver {
    pub fn new(custom: Option<Arc<dyn Resolve>>, waker: Weak<mio::Waker>) -> Self {
        let resolve = custom.unwrap_or_else(|| Arc::new(ask_system));
        Self { resolve, waker }
    }

    /// Starts a lookup, which wakes the event loop when it has its answer.
    pub fn start(&self, endpoint: &Endpoint) -> Lookup {
        let (sender, answer) = mpsc::sync_channel(1);
        let report = {
            let waker = self.waker.clone();
            move |found| {
                if sender.send(found).is_ok()
                    && let Some(waker) = waker.upgrade()
                {
                    let _ = waker.wake();
                }
            }
        };
        let (resolve, endpoint) = (self.resolve.clone(), endpoint.clone());
        let report_found = report.clone();
        let spawned = std::thread::Builder::new()
            .name("tickwire-lookup".into())
            .spawn(move || report_found(resolve.resolve(&endpoint.host, endpoint.port)));
        if let Err(error) = spawned {
            report(Err(error));
        }
        Lookup { answer }
    }
}

/// A lookup under way.
pub(super) struct Lookup {
    answer: mpsc::Receiver<io::Result<Vec<SocketAddr>>>,
}

impl Lookup {
    /// What a link that times out here was waiting for.
    pub const WAITING_FOR: &str = "the name lookup";

    /// The addresses in the order to try them, once they are known. There is at least one.
    pub fn poll(&self) -> Result<Option<Vec<SocketAddr>>, NetError> {
        let cause = match self.answer.try_recv() {
            Err(_) => return Ok(None),
            Ok(Ok(found)) if found.is_empty() => "it has no address".to_owned(),
            Ok(Ok(found)) => return Ok(Some(alternate_families(found))),
            Ok(Err(error)) => error.to_string(),
        };
        let message = format!("cannot resolve the host's name: {cause}");
        Err(NetError::new(NetErrorKind::Lookup, message))
    }
}

/// Drops repeats and lets IPv6 and IPv4 take turns, as a whole family is often out of reach
/// (RFC 8305, section 4).
fn alternate_families(found: Vec<SocketAddr>) -> Vec<SocketAddr> {
    let mut ranked: Vec<(usize, SocketAddr)> = Vec::new();
    let mut seen_of_family = [0, 0];
    for address in found {
        if ranked.iter().all(|&(_, other)| other != address) {
            let seen = &mut seen_of_family[usize::from(address.is_ipv6())];
            ranked.push((*seen, address));
            *seen += 1;
        }
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, address)| address).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn families_take_turns_and_repeats_go() {
        let list = |text: &str| -> Vec<SocketAddr> { text.split(' ').map(|one| one.parse().unwrap()).collect() };
        assert_eq!(
            alternate_families(list("[::1]:1 [::1]:2 [::1]:1 [::1]:3 127.0.0.1:4")),
            list("[::1]:1 127.0.0.1:4 [::1]:2 [::1]:3")
        );
    }
}
