use std::io;
use std::path::Path;
use std::time::Duration;

use super::listener::{LINE_BYTES, Stream};
use super::{End, Error, Finished, Process, Reaction};

/// Detached, since a test binary cannot be its own watchdog.
fn shell(script: &str) -> Process {
    Process::new("sh").args(["-c", script]).detached()
}

fn lines_of(process: &Process) -> (Vec<(Stream, String)>, Finished) {
    let mut lines = Vec::new();
    let mut listener = |stream, line: &str| {
        lines.push((stream, line.to_owned()));
        Reaction::Continue
    };
    let finished = process.run_listening(None, &mut listener).unwrap();
    (lines, finished)
}

#[test]
fn a_listener_gets_whole_lines_of_each_stream() {
    let process = shell(r"printf a; sleep 0.1; printf 'b\r\n'; echo c >&2; printf 'd\n1.2'");
    let out = |line: &str| (Stream::Stdout, line.to_owned());
    let (mut lines, finished) = lines_of(&process);
    lines.sort_by_key(|(stream, _)| *stream == Stream::Stderr);
    assert_eq!(lines, [out("ab"), out("d"), (Stream::Stderr, "c".to_owned())]);
    assert_eq!(finished.stdout, "ab\r\nd\n1.2");
}

#[test]
fn a_listener_gets_the_lines_that_are_not_kept_and_a_long_one_is_cut() {
    let (lines, finished) = lines_of(&shell("seq -f %01000g 12000; printf '%03000000d\nend\n' 0"));
    assert!(finished.stdout.contains("perfctl dropped"));
    assert_eq!(lines.len(), 12002);
    for (number, (_, line)) in (1..=12000).zip(&lines) {
        assert_eq!(line.parse(), Ok(number));
    }
    assert_eq!(lines[12000].1.len(), LINE_BYTES);
    assert_eq!(lines[12001].1, "end");
}

#[test]
fn a_listener_moves_the_time_limit_or_stops_the_process() {
    let end_after = |process: Process, reaction: Reaction| {
        process.run_listening(None, &mut |_, _| reaction).unwrap().end
    };
    let hangs = || shell("echo begun; sleep 50");
    assert_eq!(end_after(hangs(), Reaction::Stop), End::Stopped);
    assert_eq!(end_after(hangs(), Reaction::TimeoutIn(Duration::from_millis(1))), End::TimedOut);
    let slow = shell("echo begun; sleep 3").timeout(Duration::from_secs(2));
    assert_eq!(end_after(slow, Reaction::TimeoutIn(Duration::MAX)), End::Exited(0));
}

#[test]
fn a_machine_that_has_run_out_does_not_blame_the_program() {
    let error_of = |code| Error::of_start(Path::new("client"), io::Error::from_raw_os_error(code));
    for code in [libc::EMFILE, libc::ENFILE, libc::ENOMEM, libc::EAGAIN, libc::ENOSPC] {
        assert!(matches!(error_of(code), Error::Supervise(_)));
    }
    assert!(matches!(Process::new("/absent").detached().run(), Err(Error::Start(..))));
}
