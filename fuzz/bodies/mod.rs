//! What each fuzz target does with its input. `run` panics when a promise is broken, and `seeds` are inputs to start from.

pub mod c_api;
pub mod freelay;
mod game;
pub mod net;
pub mod recording;
pub mod session;
mod stub;
mod tape;
pub mod ticks;
pub mod values;
mod watcher;

/// Runs `act`, which may hold `per_byte` for each byte of its input and a little more. A length field that is believed
/// before its bytes have come goes past that.
fn in_proportion(input: &[u8], per_byte: usize, fixed: usize, act: impl FnOnce()) {
    let held = allocation_counter::measure(act).bytes_max as usize;
    assert!(held <= fixed + per_byte * input.len(), "{} bytes of input held {held} of memory", input.len());
}
