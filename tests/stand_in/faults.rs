//! The ways in which any client can misbehave.

use std::io::Write;
use std::process::{Command, ExitCode};
use std::time::Duration;

use crate::Invocation;
use crate::script::Fault;

/// Bounds a hang, so that a failing test leaves nothing running for long.
const FOR_EVER: Duration = Duration::from_secs(300);

/// The exit code, if the fault leaves no work to do.
pub fn before_work(invocation: &Invocation) -> Option<ExitCode> {
    let mut out = std::io::stdout().lock();
    let started = std::time::Instant::now();
    match invocation.fault? {
        Fault::Hang => std::thread::sleep(FOR_EVER),
        Fault::HangDeaf => {
            signal_hook::flag::register(libc::SIGTERM, std::sync::Arc::new(false.into())).unwrap();
            std::thread::sleep(FOR_EVER);
        }
        Fault::HangPrinting => {
            while started.elapsed() < FOR_EVER && writeln!(out, "still working").is_ok() {
                std::thread::sleep(Duration::from_millis(5));
            }
        }
        Fault::Flood => {
            let block = "x".repeat(1 << 16) + "\n";
            while started.elapsed() < FOR_EVER && out.write_all(block.as_bytes()).is_ok() {}
        }
        Fault::Crash => {
            eprintln!("terminate called after throwing an instance of 'rocRoller::FatalError'");
            eprintln!("  what():  the tile does not fit");
            std::process::abort();
        }
        Fault::HipError => {
            if invocation.script.hipblaslt_version.as_deref() == Some("7.1") {
                let refusal = "Error allocating (298 GB) device memory";
                eprint!("{}", format!("{refusal}\nClearing memory pool\n{refusal}\n").repeat(2));
            } else {
                let refusal = "Insufficient device memory to allocate (298 GB) \
                    as the available device memory is (63 GB) ";
                eprintln!("{refusal}\nClearing memory pool and retrying\n{refusal}");
            }
            eprintln!("error: out of memory (2) at hipblaslt_vector.hpp:97");
            return Some(ExitCode::FAILURE);
        }
        Fault::Silence => {}
        Fault::GrandchildHoldsPipe => {
            // In a session of its own, so that killing the client's group does not reach it.
            let seconds = FOR_EVER.as_secs().to_string();
            let daemon = Command::new("setsid").args(["--fork", "sleep", &seconds]).status();
            assert!(daemon.is_ok_and(|status| status.success()));
            return None;
        }
        Fault::NotUtf8 => {
            out.write_all(b"driver says \xff\xfe\xc3\x28\n").unwrap();
            return None;
        }
        _ => return None,
    }
    Some(ExitCode::SUCCESS)
}
