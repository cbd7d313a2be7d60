//! Log lines on their way to the game.

use std::fmt::{self, Write};

/// More lines than these are counted and dropped, until the next poll.
const MAX_LINES: usize = 1_024;
const MAX_LINE_BYTES: usize = 512;

/// How much is logged. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub enum LogLevel {
    /// Nothing.
    #[default]
    Off = 0,
    /// What the client has given up on.
    Error = 1,
    /// What failed, or was dropped.
    Warn = 2,
    /// Changes of state.
    Info = 3,
    /// Each request and its result.
    Debug = 4,
    /// The kind of each message, in both directions.
    Trace = 5,
}

impl LogLevel {
    /// Every level, in the order of their numbers.
    pub const ALL: [Self; 6] = [Self::Off, Self::Error, Self::Warn, Self::Info, Self::Debug, Self::Trace];

    /// The level as a word.
    pub fn name(self) -> &'static str {
        ["off", "error", "warn", "info", "debug", "trace"][self as usize]
    }
}

/// One line of the log. It holds no token, password, key or payload.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogLine {
    /// How much it matters.
    pub level: LogLevel,
    /// Printable text on one line.
    pub text: String,
}

#[derive(Default)]
pub(crate) struct Log {
    pub level: LogLevel,
    lines: Vec<LogLine>,
    dropped: u64,
}

impl Log {
    /// Formats the line only if it will be kept.
    #[inline]
    pub fn write(&mut self, level: LogLevel, line: fmt::Arguments) {
        if level <= self.level {
            self.keep(level, line);
        }
    }

    #[cold]
    #[inline(never)]
    fn keep(&mut self, level: LogLevel, line: fmt::Arguments) {
        // Chatter leaves room for the lines that say what went wrong.
        let room = if level <= LogLevel::Info { MAX_LINES } else { MAX_LINES * 3 / 4 };
        if self.lines.len() >= room {
            return self.dropped += 1;
        }
        let mut text = Printable(String::new());
        if text.write_fmt(line).is_err() {
            text.0.push_str("...");
        }
        self.lines.push(LogLine { level, text: text.0 });
    }

    /// Lines are dropped only while others wait.
    #[cfg(feature = "asobi")]
    pub fn has_news(&self) -> bool {
        !self.lines.is_empty()
    }

    pub fn drain(&mut self) -> impl Iterator<Item = LogLine> {
        let dropped = Some(std::mem::take(&mut self.dropped)).filter(|&count| count > 0);
        let notice = dropped.map(|count| format!("{count} log lines were dropped between two polls"));
        self.lines.drain(..).chain(notice.map(|text| LogLine { level: LogLevel::Warn, text }))
    }
}

/// Escapes what could forge a line or steer a terminal, and fails once the line is full.
struct Printable(String);

impl Write for Printable {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            match character {
                _ if self.0.len() >= MAX_LINE_BYTES => return Err(fmt::Error),
                ' '..='~' => self.0.push(character),
                _ => self.0.extend(character.escape_debug()),
            }
        }
        Ok(())
    }
}
