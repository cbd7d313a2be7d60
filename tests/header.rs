//! The committed C header.

#[test]
fn the_committed_header_is_fresh() {
    let generated = include_str!(concat!(env!("OUT_DIR"), "/tickwire.h"));
    let committed = include_str!("../include/tickwire.h");
    assert!(committed.lines().eq(generated.lines()), "include/tickwire.h is stale: run `cargo xtask generate`");
}
