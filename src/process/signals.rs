//! Turns Ctrl-C, SIGTERM and SIGHUP into a flag, so that a run can stop in good order.

use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize, Ordering};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

static FIRST: AtomicI32 = AtomicI32::new(0);
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// From here on the signals only set the flag, and whoever called must look at it.
pub fn catch() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        // A signal that `nohup` has set to be ignored stays ignored.
        let wanted = [SIGINT, SIGTERM, SIGHUP]
            .into_iter()
            .filter(|signal| *signal != SIGHUP || !is_ignored(SIGHUP));
        for signal in wanted {
            let note = move || {
                let _ = FIRST.compare_exchange(0, signal, Ordering::SeqCst, Ordering::SeqCst);
                COUNT.fetch_add(1, Ordering::SeqCst);
            };
            // SAFETY: the handler touches only atomics.
            let _ = unsafe { signal_hook::low_level::register(signal, note) };
        }
        // A file size limit then fails the write, like a full disk, instead of killing perfctl.
        let _ = signal_hook::flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false)));
    });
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
    while let Some(left) = duration.checked_sub(started.elapsed()).filter(|_| received().is_none())
    {
        std::thread::sleep(left.min(super::TICK));
    }
}

pub fn name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), str::to_owned)
}
