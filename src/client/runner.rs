//! Runs a client's I/O loop: on a thread of its own, or inside the game's calls.

use std::any::Any;
use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::net::Waker;
use crate::{Error, ErrorKind, Result};

/// How long a dropped client tries to get its goodbyes out.
const SIGN_OFF_WITHIN: Duration = Duration::from_millis(50);
/// After this a drop returns, and leaves the thread to finish by itself.
const STOP_WITHIN: Duration = Duration::from_millis(85);
/// Bounds a poll's work when there is no thread and the network keeps delivering.
const MAX_TURNS_PER_POLL: usize = 32;

/// One protocol joined to the network.
pub(super) trait Driver: Send + 'static {
    /// Does what is due, waiting for the network no longer than `limit`. Tells whether there was anything to do.
    fn turn(&mut self, limit: Option<Duration>) -> bool;

    /// Starts saying goodbye.
    fn sign_off(&mut self);

    /// Whether the goodbyes have been written.
    fn is_signed_off(&self) -> bool;
}

#[derive(Default)]
struct Signals {
    stop: AtomicBool,
    panic: OnceLock<Error>,
    // Parking, or a channel, would leave the standard library's thread-local state on the game's thread for good.
    progress: Mutex<Progress>,
    progressed: Condvar,
}

#[derive(Default)]
struct Progress {
    /// Whether the game's thread is in [`Runner::wait_for`], or in a drop.
    awaited: bool,
    turned: bool,
    finished: bool,
}

impl Signals {
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn report(&self, note: impl FnOnce(&mut Progress)) {
        let mut progress = self.progress();
        note(&mut progress);
        if progress.awaited {
            self.progressed.notify_one();
        }
    }

    /// Tells whether it came about in time.
    fn wait_until(&self, limit: Duration, mut happened: impl FnMut(&mut Progress) -> bool) -> bool {
        let waited = self.progressed.wait_timeout_while(self.progress(), limit, |progress| !happened(progress));
        waited.is_ok_and(|(_, limit)| !limit.timed_out())
    }
}

enum Mode {
    Thread(Option<JoinHandle<()>>, Waker),
    Inline(Box<dyn Driver>),
}

pub(super) struct Runner {
    mode: Mode,
    signals: Arc<Signals>,
}

impl Runner {
    pub fn start(mut driver: impl Driver, waker: Waker, own_thread: bool) -> Result<Self> {
        if !own_thread {
            return Ok(Self::inline(driver));
        }
        let signals = Arc::new(Signals::default());
        let shared = signals.clone();
        let run = move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                while !shared.stop.load(Ordering::Acquire) {
                    driver.turn(None);
                    shared.report(|progress| progress.turned = true);
                }
                finish(&mut driver);
            }));
            if let Err(payload) = outcome {
                shared.panic.get_or_init(|| panic_error(&*payload));
            }
            drop(driver);
            shared.report(|progress| (progress.turned, progress.finished) = (true, true));
        };
        let handle = thread::Builder::new().name("tickwire".into()).spawn(run);
        let handle = handle.map_err(|error| Error::new(ErrorKind::System, format!("no I/O thread: {error}")))?;
        Ok(Self { mode: Mode::Thread(Some(handle), waker), signals })
    }

    /// A runner with no thread.
    pub fn inline(driver: impl Driver) -> Self {
        Self { mode: Mode::Inline(Box::new(driver)), signals: Arc::default() }
    }

    /// Fails once the I/O thread has panicked.
    pub fn check(&self) -> Result<()> {
        self.signals.panic.get().cloned().map_or(Ok(()), Err)
    }

    /// Without a thread, does the I/O that is due. With one, does nothing.
    #[inline]
    pub fn drive(&mut self) {
        if let Mode::Inline(driver) = &mut self.mode {
            catch_up(&mut **driver);
        }
    }

    /// Has the loop act on what the game has just asked for.
    pub fn nudge(&mut self) {
        match &self.mode {
            Mode::Thread(_, waker) => waker.wake(),
            Mode::Inline(_) => self.drive(),
        }
    }

    /// Blocks until `outcome` gives something, which is asked again after each turn, or until the time is up.
    pub fn wait_for<T>(
        &mut self,
        limit: Duration,
        mut outcome: impl FnMut() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let start = Instant::now();
        self.signals.progress().awaited = true;
        let result = loop {
            let left = limit.saturating_sub(start.elapsed());
            match self.check().and_then(|()| outcome()) {
                Ok(None) if !left.is_zero() => match &mut self.mode {
                    Mode::Thread(..) => _ = self.signals.wait_until(left, |progress| take(&mut progress.turned)),
                    Mode::Inline(driver) => _ = driver.turn(Some(left)),
                },
                result => break result,
            }
        };
        self.signals.progress().awaited = false;
        result
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        match &mut self.mode {
            Mode::Inline(driver) => finish(&mut **driver),
            Mode::Thread(handle, waker) => {
                self.signals.progress().awaited = true;
                self.signals.stop.store(true, Ordering::Release);
                waker.wake();
                if self.signals.wait_until(STOP_WITHIN, |progress| progress.finished) {
                    _ = handle.take().map(JoinHandle::join);
                }
            }
        }
    }
}

#[inline(never)]
fn catch_up(driver: &mut dyn Driver) {
    _ = (0..MAX_TURNS_PER_POLL).all(|_| driver.turn(Some(Duration::ZERO)));
}

fn finish(driver: &mut dyn Driver) {
    let start = Instant::now();
    driver.sign_off();
    driver.turn(Some(Duration::ZERO));
    while let Some(left) = SIGN_OFF_WITHIN.checked_sub(start.elapsed()).filter(|_| !driver.is_signed_off()) {
        driver.turn(Some(left));
    }
}

/// The error that a caught panic becomes, with its message.
pub(crate) fn panic_error(payload: &(dyn Any + Send)) -> Error {
    let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    Error::new(ErrorKind::Panic, format!("a bug in tickwire has stopped this client: {}", message.unwrap_or("a panic")))
}
