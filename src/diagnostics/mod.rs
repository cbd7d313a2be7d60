//! What both protocols tell a developer: statistics and log lines.

mod log;
mod stats;

pub(crate) use log::Log;
pub use log::{LogLevel, LogLine};
pub(crate) use stats::RoundTrip;
pub use stats::{Statistics, Traffic};
