//! Drives an Asobi session from a recording, in place of the network.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::path::typed_path;
use super::shared::Shared;
use crate::asobi::recording::{HEADER_BYTES, Header, LENGTH_BYTES, Record};
use crate::asobi::{Decoder, Event, Failure, Outbox, Session, Settings};
use crate::client::runner::Driver;
use crate::{Error, ErrorKind, Result};

const READ_AHEAD_BYTES: u64 = 64 << 10;

/// A recording, read one record at a time.
pub(super) struct Reel {
    path: PathBuf,
    file: BufReader<File>,
    /// The bytes of the file that have not been read.
    left: u64,
    record: Vec<u8>,
    /// Whether `record` has yet to be played.
    loaded: bool,
    /// The time of the last record that was.
    reached: Duration,
}

impl Reel {
    pub fn open(path: &str, settings: Settings) -> Result<(Self, Header)> {
        let path = typed_path(path);
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => Error::new(ErrorKind::NotFound, format!("replay_path: {path:?} does not exist")),
            _ => Error::new(ErrorKind::System, format!("replay_path: {path:?} cannot be read: {error}")),
        };
        // Opening a pipe could block for good.
        let about = path.metadata().map_err(unreadable)?;
        if !about.is_file() {
            return Err(Error::argument(format!("replay_path: {path:?} is not a file")));
        }
        let file = File::open(&path).map_err(unreadable)?;
        let mut file = BufReader::with_capacity(about.len().min(READ_AHEAD_BYTES) as usize, file);
        let mut start = Vec::new();
        file.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut start).map_err(unreadable)?;
        let header = Header::read(&start, settings);
        let header = header.map_err(|cause| Error::argument(format!("replay_path: {path:?} {cause}")))?;
        let left = about.len().saturating_sub(HEADER_BYTES as u64);
        Ok((Self { path, file, left, record: Vec::new(), loaded: false, reached: Duration::ZERO }, header))
    }

    /// Plays the records up to `now`, and tells whether the recording has ended.
    fn play_until(
        &mut self,
        now: Duration,
        mut play: impl FnMut(Record) -> Result<(), &'static str>,
    ) -> io::Result<bool> {
        let damaged = |cause| io::Error::new(io::ErrorKind::InvalidData, cause);
        loop {
            if !self.loaded {
                self.read(LENGTH_BYTES)?;
                self.read(u32::from_le_bytes(std::array::from_fn(|at| self.record[at])) as usize)?;
                self.loaded = true;
            }
            let record = Record::read(&self.record).map_err(damaged)?;
            match record.time {
                time if time < self.reached => return Err(damaged("its time goes back")),
                time if time > now => return Ok(false),
                _ if record.is_end() => return Ok(true),
                time => (self.reached, self.loaded) = (time, false),
            }
            play(record).map_err(damaged)?;
        }
    }

    /// Makes room only for bytes that the file has.
    fn read(&mut self, len: usize) -> io::Result<()> {
        self.left = self.left.checked_sub(len as u64).ok_or(io::ErrorKind::UnexpectedEof)?;
        self.record.clear();
        self.record.try_reserve_exact(len)?;
        self.record.resize(len, 0);
        self.file.read_exact(&mut self.record)
    }

    fn failure(&self, error: &io::Error) -> Failure {
        let place = format!("the recording {:?}, after {:.3} s,", self.path, self.reached.as_secs_f64());
        let (kind, code, message) = match error.kind() {
            io::ErrorKind::UnexpectedEof => (ErrorKind::Protocol, "cut_short", format!("{place} is cut short")),
            io::ErrorKind::InvalidData => (ErrorKind::Protocol, "damaged", format!("{place} is damaged: {error}")),
            _ => (ErrorKind::System, "unreadable", format!("{place} cannot be read: {error}")),
        };
        Failure { code: code.to_owned(), ..Failure::local(kind, message) }
    }
}

/// Runs inside the game's polls, so that the session's clock is never ahead of a record that has yet to be played.
pub(super) struct ReplayDriver {
    shared: Arc<Shared>,
    /// None once it has ended.
    reel: Option<Reel>,
    /// The game's first poll.
    start: Option<Instant>,
    decoder: Decoder,
    /// What the session would send, which goes nowhere.
    outbox: Outbox,
}

impl ReplayDriver {
    pub fn new(shared: Arc<Shared>, reel: Reel) -> Self {
        Self { shared, reel: Some(reel), start: None, decoder: Decoder::default(), outbox: Outbox::default() }
    }

    fn play_until(&mut self, now: Duration, session: &mut Session) {
        let Some(reel) = &mut self.reel else { return };
        let ended = reel.play_until(now, |record| {
            session.play(record, &mut self.decoder)?;
            session.poll_outputs(&mut self.outbox);
            Ok(())
        });
        if !matches!(ended, Ok(false)) {
            session.announce(Event::ReplayEnded(ended.err().map(|error| Box::new(reel.failure(&error)))));
            self.reel = None;
        }
    }
}

impl Driver for ReplayDriver {
    fn turn(&mut self, _: Option<Duration>) -> bool {
        let (now, shared) = (self.start.get_or_insert_with(Instant::now).elapsed(), self.shared.clone());
        shared.set_replay_time(now);
        shared.with(|session, _| self.play_until(now, session));
        false
    }

    fn sign_off(&mut self) {
        self.reel = None;
    }

    fn is_signed_off(&self) -> bool {
        true
    }
}
