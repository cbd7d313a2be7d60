//! The rows of docs/limits.md. Those on Freelay's peers are in tests/freelay.

mod asobi;
#[path = "../support/capped.rs"]
mod capped;
mod freelay;
mod sockets;
#[path = "../support/mod.rs"]
mod support;
mod values;
mod world;

#[track_caller]
fn assert_refused<T>(outcome: tickwire::Result<T>, kind: tickwire::ErrorKind, cause: &str) {
    let error = outcome.err().expect("a refusal");
    assert!(error.kind == kind && error.message.contains(cause), "{error:?}");
}
