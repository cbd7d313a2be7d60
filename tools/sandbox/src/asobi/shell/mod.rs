//! The server on real loopback sockets, run by one thread.

mod connection;
mod event_loop;

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use mio::Waker;

use super::{Config, Server};
use crate::tls::Identity;
use event_loop::EventLoop;

struct Shared {
    server: Mutex<Server>,
    /// Held while waiting for the server, so that a busy loop cannot keep a waiter out.
    turnstile: Mutex<()>,
    started: Instant,
    stopping: AtomicBool,
}

impl Shared {
    fn with_server<T>(&self, act: impl FnOnce(&mut Server, Duration) -> T) -> T {
        // A failed assertion in a test's closure leaves the server sound.
        let turn = self.turnstile.lock().unwrap_or_else(PoisonError::into_inner);
        let mut server = self.server.lock().unwrap_or_else(PoisonError::into_inner);
        drop(turn);
        let now = self.started.elapsed();
        server.real_now = Some(now);
        server.advance(now);
        act(&mut server, now)
    }
}

/// A running stand-in, with REST and `/ws` on one loopback port and the gateway on another.
/// Dropping it closes every socket and joins its thread.
pub struct Sandbox {
    shared: Arc<Shared>,
    waker: Waker,
    thread: Option<JoinHandle<()>>,
    address: SocketAddr,
    udp_address: SocketAddr,
    ca_pem: Option<String>,
}

impl Sandbox {
    /// Starts listening.
    pub fn start(mut config: Config) -> io::Result<Self> {
        config.check().map_err(|cause| io::Error::new(io::ErrorKind::InvalidInput, cause))?;
        let loopback: IpAddr = if config.ipv6 { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() };
        let identity = config.tls.then(Identity::generate).transpose()?;
        let ca_pem = identity.as_ref().map(|identity| identity.ca_pem.clone());
        let wanted = SocketAddr::new(loopback, config.port);
        let (event_loop, waker) = EventLoop::bind(wanted, identity)
            .map_err(|error| io::Error::new(error.kind(), format!("cannot listen on {wanted}: {error}")))?;
        let (address, udp_address) = event_loop.addresses()?;
        config.endpoint = udp_address.to_string();
        config.start_time = SystemTime::UNIX_EPOCH.elapsed().map_err(io::Error::other)?;
        let shared = Arc::new(Shared {
            server: Mutex::new(Server::new(config)),
            turnstile: Mutex::new(()),
            started: Instant::now(),
            stopping: AtomicBool::new(false),
        });
        let for_thread = shared.clone();
        let thread = std::thread::Builder::new().name("sandbox".into()).spawn(move || event_loop.run(&for_thread))?;
        Ok(Self { shared, waker, thread: Some(thread), address, udp_address, ca_pem })
    }

    /// The base URL, such as `http://127.0.0.1:40123`.
    pub fn url(&self) -> String {
        let scheme = if self.ca_pem.is_some() { "https" } else { "http" };
        format!("{scheme}://{}", self.address)
    }

    /// Where REST and `/ws` are.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where the gateway is.
    pub fn udp_address(&self) -> SocketAddr {
        self.udp_address
    }

    /// The certificate that clients must trust, when TLS is on.
    pub fn ca_pem(&self) -> Option<&str> {
        self.ca_pem.as_deref()
    }

    /// Runs `act` with the server and its present time. Nothing is served meanwhile.
    pub fn with_server<T>(&self, act: impl FnOnce(&mut Server, Duration) -> T) -> T {
        let result = self.shared.with_server(act);
        self.waker.wake().expect("the sandbox's thread can be woken");
        result
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.shared.stopping.store(true, Ordering::SeqCst);
        if let (Ok(()), Some(thread)) = (self.waker.wake(), self.thread.take()) {
            // A panic there has already been printed.
            let _ = thread.join();
        }
    }
}
