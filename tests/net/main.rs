//! The socket layer against small servers on loopback.

mod address;
mod datagram;
mod dial;
mod memory;
mod request;
mod simulator;
mod stream;
mod support;
mod tap;
mod tls;
mod websocket;
