//! Shares each origin's connections among its HTTP requests.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::Address;
use super::address::Endpoint;
use super::link::{Link, LinkId, Shared};
use super::tcp::TcpLink;
use super::transport::Transport;

const CONNECTIONS_PER_ORIGIN: usize = 6;
/// Shorter than servers keep an idle connection, so that they rarely close one as it is reused.
const IDLE_TIMEOUT: Duration = Duration::from_millis(1500);

struct Origin {
    is_tls: bool,
    endpoint: Endpoint,
    /// Ids grow, so this is in the order of asking.
    waiting: BTreeMap<LinkId, Box<TcpLink>>,
    running: Vec<LinkId>,
    /// Each with the time at which it is dropped, oldest first.
    idle: Vec<(Instant, Box<Transport>)>,
}

impl Origin {
    fn take_idle(&mut self, shared: &Shared, link: LinkId) -> Option<Box<Transport>> {
        while let Some((_, mut transport)) = self.idle.pop() {
            if transport.revive(shared, link) {
                return Some(transport);
            }
        }
        None
    }
}

#[derive(Default)]
pub(super) struct Pool {
    origins: Vec<Origin>,
}

impl Pool {
    pub fn enqueue(&mut self, address: &Address, id: LinkId, request: TcpLink) {
        let (is_tls, endpoint) = (address.is_tls(), address.endpoint());
        let known = (self.origins.iter()).position(|origin| origin.is_tls == is_tls && origin.endpoint == *endpoint);
        let index = known.unwrap_or_else(|| {
            self.origins.push(Origin {
                is_tls,
                endpoint: endpoint.clone(),
                waiting: BTreeMap::new(),
                running: Vec::new(),
                idle: Vec::new(),
            });
            self.origins.len() - 1
        });
        self.origins[index].waiting.insert(id, Box::new(request));
    }

    pub fn cancel(&mut self, id: LinkId) {
        for origin in &mut self.origins {
            origin.waiting.remove(&id);
        }
    }

    /// Keeps the connection that request `id` has finished with.
    pub fn keep(&mut self, id: LinkId, transport: Box<Transport>, now: Instant) {
        if let Some(origin) = self.origins.iter_mut().find(|origin| origin.running.contains(&id)) {
            origin.idle.push((now + IDLE_TIMEOUT, transport));
        }
    }

    /// Drops old connections, and moves the requests that there is room for into `links`.
    pub fn admit(&mut self, shared: &Shared, links: &mut BTreeMap<LinkId, Box<dyn Link>>, now: Instant) {
        self.origins.retain_mut(|origin| {
            origin.running.retain(|id| links.contains_key(id));
            for (_, mut transport) in origin.idle.extract_if(.., |(expiry, _)| now >= *expiry) {
                transport.shut();
            }
            while origin.running.len() < CONNECTIONS_PER_ORIGIN
                && let Some((id, mut request)) = origin.waiting.pop_first()
            {
                request.start(shared, origin.take_idle(shared, id));
                origin.running.push(id);
                links.insert(id, request);
            }
            !(origin.running.is_empty() && origin.idle.is_empty())
        });
    }

    pub fn due(&self) -> Option<Instant> {
        let oldest = self.origins.iter().filter_map(|origin| origin.idle.first());
        oldest.map(|(expiry, _)| *expiry).min()
    }
}
