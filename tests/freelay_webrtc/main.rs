//! WebRTC against other stacks and through NATs. Each test runs in namespaces of its own, which reach nothing else.

#![cfg(all(target_os = "linux", feature = "webrtc"))]

mod addon;
mod namespaces;
mod nats;
mod other_stacks;
#[allow(dead_code)]
#[path = "../freelay_sockets/player.rs"]
mod player;
