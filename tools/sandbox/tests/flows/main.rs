//! The stand-in's main flows, on virtual time and then on real sockets.

mod gateway;
mod harness;
mod session;
mod sockets;
mod world;
