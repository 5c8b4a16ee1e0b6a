//! Follows a process's output line by line while it runs.

use std::time::Duration;

/// A longer line is cut to this.
pub const LINE_BYTES: usize = 1 << 20;

/// Is given each line without its ending, in order within a stream. It gets every line, also those
/// that are not kept and those printed while the process is being stopped. Text that no newline
/// ends is not a line: it may be half of a number.
pub type Listener<'a> = dyn FnMut(Stream, &str) -> Reaction + 'a;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reaction {
    Continue,
    /// Replaces the time limit: the process has this long from now.
    TimeoutIn(Duration),
    /// Ends the process, with `End::Stopped` unless it has exited already.
    Stop,
}

/// Splits a stream into lines.
#[derive(Default)]
pub(super) struct Lines {
    unfinished: Vec<u8>,
    complete: Vec<String>,
}

impl Lines {
    pub fn add(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let room = LINE_BYTES - self.unfinished.len();
            self.unfinished.extend_from_slice(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                let line = String::from_utf8_lossy(&self.unfinished);
                self.complete.push(line.trim_end_matches(['\n', '\r']).to_owned());
                self.unfinished.clear();
            }
        }
    }

    pub fn take_complete(&mut self) -> Vec<String> {
        std::mem::take(&mut self.complete)
    }
}
