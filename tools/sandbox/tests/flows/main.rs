//! The stand-in's main flows, on virtual time and then on real sockets.

mod gateway;
mod harness;
mod matches;
mod rest;
mod session;
mod sockets;
mod world;
