//! Writes a recording, on a thread of its own.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use super::path::typed_path;
use crate::asobi::Failure;
use crate::asobi::recording::{Header, Record, Scrubber, Step};
use crate::{Error, ErrorKind, Result};

/// A crash loses no more than this. Waking the writer for each record would cost the game a system call.
const WRITE_EVERY: Duration = Duration::from_millis(100);
const MAX_BACKLOG_BYTES: usize = 64 << 20;
/// With the time for goodbyes, this keeps a drop within 100 ms.
const FINISH_WITHIN: Duration = Duration::from_millis(40);

#[derive(Default)]
struct Backlog {
    /// Records that still have their secrets.
    records: Vec<u8>,
    /// No more are taken.
    closed: bool,
    /// The writer has finished.
    written: bool,
    failure: Option<Failure>,
}

#[derive(Default)]
struct Handover {
    backlog: Mutex<Backlog>,
    changed: Condvar,
}

impl Handover {
    fn lock(&self) -> MutexGuard<'_, Backlog> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait(&self, limit: Duration, is_over: impl Fn(&Backlog) -> bool) -> MutexGuard<'_, Backlog> {
        let waited = self.changed.wait_timeout_while(self.lock(), limit, |backlog| !is_over(backlog));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    fn write_to(&self, mut file: impl Write, header: &[u8]) -> io::Result<()> {
        file.write_all(header)?;
        let (mut scrubber, mut records, mut clean, mut closed) = (Scrubber::default(), Vec::new(), Vec::new(), false);
        while !closed {
            let mut backlog = self.wait(WRITE_EVERY, |backlog| backlog.closed);
            std::mem::swap(&mut backlog.records, &mut records);
            closed = backlog.closed;
            drop(backlog);
            Record::all(&records).for_each(|record| scrubber.scrub(record, &mut clean));
            file.write_all(&clean)?;
            records.clear();
            clean.clear();
        }
        Ok(())
    }
}

pub(super) struct Recorder(Arc<Handover>);

impl Recorder {
    /// Makes the file, which must not exist.
    pub fn create(path: &str, header: &Header) -> Result<Self> {
        let path = typed_path(path);
        let file = File::create_new(&path).map_err(|error| match error.kind() {
            _ if path.is_dir() => Error::argument(format!("record_path: {path:?} is a folder: add a file's name")),
            io::ErrorKind::AlreadyExists => {
                Error::argument(format!("record_path: {path:?} exists, and is never replaced: choose another name"))
            }
            io::ErrorKind::NotFound => Error::argument(format!("record_path: the folder of {path:?} does not exist")),
            _ => Error::new(ErrorKind::System, format!("record_path: {path:?} cannot be made: {error}")),
        })?;
        Self::start(file, format!("{path:?}"), header.to_bytes())
    }

    fn start(file: impl Write + Send + 'static, name: String, header: Vec<u8>) -> Result<Self> {
        let recorder = Self(Arc::default());
        let handover = recorder.0.clone();
        let run = move || {
            let outcome = handover.write_to(file, &header);
            let failure = outcome.err().map(|error| format!("the recording {name} cannot be written: {error}"));
            let mut backlog = handover.lock();
            let failure = failure.map(|message| Failure::local(ErrorKind::System, message)).or(backlog.failure.take());
            *backlog = Backlog { records: Vec::new(), closed: true, written: true, failure };
            handover.changed.notify_all();
        };
        let thread = thread::Builder::new().name("tickwire-record".into()).spawn(run);
        thread.map_err(|error| Error::new(ErrorKind::System, format!("no thread for the recording: {error}")))?;
        Ok(recorder)
    }

    /// Call it under the session's lock, so that the file has the steps in the session's order.
    pub fn record(&self, now: Duration, step: Step) {
        let mut backlog = self.0.lock();
        if backlog.closed {
            return;
        }
        if backlog.records.len() > MAX_BACKLOG_BYTES {
            backlog.failure = Some(Failure::local(ErrorKind::Limit, "the disk fell 64 MiB behind the recording"));
        } else {
            step.write(now, &mut backlog.records);
        }
        if backlog.failure.is_some() || matches!(step, Step::End) {
            backlog.closed = true;
            self.0.changed.notify_all();
        }
    }

    /// Why the recording stopped, once.
    pub fn take_failure(&self) -> Option<Failure> {
        self.0.lock().failure.take()
    }

    /// Takes no more, and gives the writer a moment to finish. On a slow disk it goes on by itself.
    pub fn close(&self) {
        self.0.lock().closed = true;
        self.0.changed.notify_all();
        drop(self.0.wait(FINISH_WITHIN, |backlog| backlog.written));
    }
}
