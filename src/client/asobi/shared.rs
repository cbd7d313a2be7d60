//! What the game's thread and the I/O loop both hold.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::recorder::Recorder;
use crate::asobi::Session;
use crate::asobi::recording::Step;
use crate::{Error, ErrorKind, Result};

/// The session, which the game's thread and the I/O loop take turns at. Decoding and I/O happen outside its lock.
pub(super) struct Shared {
    session: Mutex<Session>,
    /// None in a replay.
    start: Option<Instant>,
    replay_nanos: AtomicU64,
    pub recorder: Option<Recorder>,
}

impl Shared {
    pub fn live(session: Session, recorder: Option<Recorder>) -> Self {
        Self { start: Some(Instant::now()), recorder, ..Self::replayed(session) }
    }

    pub fn replayed(session: Session) -> Self {
        Self { session: Mutex::new(session), start: None, replay_nanos: AtomicU64::new(0), recorder: None }
    }

    /// The session, unless a panic has left it half changed.
    pub fn session(&self) -> Result<MutexGuard<'_, Session>> {
        self.session.lock().map_err(|_| Error::new(ErrorKind::Panic, "a bug in tickwire has stopped this client"))
    }

    /// Read it under the lock, so that the session's time never goes back.
    pub fn now(&self) -> Duration {
        let replay_time = || Duration::from_nanos(self.replay_nanos.load(Ordering::Relaxed));
        self.start.map_or_else(replay_time, |start| start.elapsed())
    }

    pub fn set_replay_time(&self, now: Duration) {
        self.replay_nanos.store(now.as_nanos() as u64, Ordering::Relaxed);
    }

    /// Whatever changes the session must be recorded, under its lock, or a replay goes another way.
    pub fn record(&self, now: Duration, step: Step) {
        self.recorder.iter().for_each(|recorder| recorder.record(now, step));
    }

    pub fn with<T>(&self, act: impl FnOnce(&mut Session, Duration) -> T) -> T {
        act(&mut self.session.lock().unwrap_or_else(PoisonError::into_inner), self.now())
    }
}
