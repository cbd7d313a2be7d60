//! Runs a test under a cap on its memory, and a guard against hanging.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// Fails if `test` ever holds more than `mib` MiB on its own thread, its input included. A buffer that grows
/// counts with both its old and its new size.
pub fn capped(mib: u64, test: impl FnOnce() + Send + 'static) {
    let (report, outcome) = channel();
    std::thread::spawn(move || report.send(allocation_counter::measure(test).bytes_max));
    match outcome.recv_timeout(Duration::from_secs(600)) {
        Ok(held) => assert!(held <= mib << 20, "it held {} KiB, and its cap is {mib} MiB", held >> 10),
        Err(RecvTimeoutError::Timeout) => panic!("it hangs"),
        Err(RecvTimeoutError::Disconnected) => panic!("it failed"),
    }
}
