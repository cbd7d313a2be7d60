//! The socket layer against small servers on loopback.

mod address;
mod datagram;
mod dial;
mod memory;
mod request;
mod stream;
mod support;
mod tls;
mod websocket;
