//! Turns the signals that would end perfctl into a flag, so that a run can stop in good order.

use std::fs::File;
use std::os::fd::{IntoRawFd, RawFd};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize, Ordering};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};

/// How often a wait looks at the clock and at the signals.
pub(super) const TICK: Duration = Duration::from_millis(50);

static FIRST: AtomicI32 = AtomicI32::new(0);
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// From here on the signals only set the flag, and whoever called must look at it.
pub fn catch() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(install_handlers);
}

fn install_handlers() {
    let null = File::options().write(true).open("/dev/null").ok().map(File::into_raw_fd);
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU] {
        // A signal that `nohup` or the like has set to be ignored stays ignored.
        if signal != SIGINT && signal != SIGTERM && is_ignored(signal) {
            continue;
        }
        let handler = move || {
            let _ = FIRST.compare_exchange(0, signal, Ordering::SeqCst, Ordering::SeqCst);
            COUNT.fetch_add(1, Ordering::SeqCst);
            if let Some(null) = null {
                discard_if_blocked(libc::STDOUT_FILENO, null);
                discard_if_blocked(libc::STDERR_FILENO, null);
            }
        };
        // SAFETY: the handler uses only atomics, `poll` and `dup2`, which a handler may use.
        let _ = unsafe { signal_hook::low_level::register(signal, handler) };
    }
    // A file size limit then fails the write, like a full disk, instead of killing perfctl.
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false)));
}

/// A write to a pipe that nobody reads would keep perfctl from ever seeing the flag. The write
/// starts again after the handler, and then goes to `null`.
fn discard_if_blocked(output: RawFd, null: RawFd) {
    let mut writable = libc::pollfd { fd: output, events: libc::POLLOUT, revents: 0 };
    // SAFETY: the pointer is to one `pollfd`, which outlives the call, and `null` is never closed.
    unsafe {
        if libc::poll(&mut writable, 1, 100) == 0 {
            libc::dup2(null, output);
        }
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: with no new action, `sigaction` only fills in `current`, which is plain data.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

/// The first signal that asked perfctl to stop.
pub fn received() -> Option<i32> {
    Some(FIRST.load(Ordering::SeqCst)).filter(|signal| *signal != 0)
}

pub(super) fn count() -> usize {
    COUNT.load(Ordering::SeqCst)
}

/// Sleeps, but no longer than until a signal arrives.
pub fn sleep(duration: Duration) {
    let started = Instant::now();
    while received().is_none()
        && let Some(left) = duration.checked_sub(started.elapsed())
    {
        std::thread::sleep(left.min(TICK));
    }
}

pub fn name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), str::to_owned)
}
