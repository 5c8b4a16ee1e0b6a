//! Keeps the start and the end of an output stream, so that no program can fill memory or disk.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;

use rustix::io::Errno;

use super::listener::Lines;
use crate::secret::Masker;

pub const HEAD_BYTES: usize = 8 << 20;
const TAIL_BYTES: usize = 1 << 20;
const CHUNK_BYTES: usize = 1 << 16;

pub struct Capture<'a> {
    pipe: Option<OwnedFd>,
    log: Option<&'a File>,
    masker: Masker,
    head: Vec<u8>,
    pub head_bytes: usize,
    tail: VecDeque<u8>,
    total: u64,
    /// Present when someone listens.
    pub lines: Option<Lines>,
}

impl<'a> Capture<'a> {
    pub fn new(pipe: Option<OwnedFd>, log: Option<&'a File>) -> Self {
        Self {
            pipe: pipe.filter(|pipe| rustix::io::ioctl_fionbio(pipe, true).is_ok()),
            log,
            masker: Masker::new(),
            head: Vec::new(),
            head_bytes: HEAD_BYTES,
            tail: VecDeque::new(),
            total: 0,
            lines: None,
        }
    }

    pub fn pipe(&self) -> Option<&OwnedFd> {
        self.pipe.as_ref()
    }

    /// Whether some process still holds the other end.
    pub fn is_open(&self) -> bool {
        self.pipe.is_some()
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    /// Reads without waiting. Returns whether there was anything.
    pub fn read_some(&mut self) -> io::Result<bool> {
        let Some(pipe) = &self.pipe else {
            return Ok(false);
        };
        let mut buffer = [MaybeUninit::uninit(); CHUNK_BYTES];
        let chunk = match rustix::io::read(pipe, &mut buffer) {
            Ok((chunk, _)) => chunk,
            Err(Errno::AGAIN | Errno::INTR) => return Ok(false),
            Err(error) => return Err(error.into()),
        };
        if chunk.is_empty() {
            self.pipe = None;
            return Ok(false);
        }
        self.total += chunk.len() as u64;
        if let Some(lines) = &mut self.lines {
            lines.add(chunk);
        }
        let (head, tail) = chunk.split_at(chunk.len().min(self.head_bytes - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(tail);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        if let Some(mut log) = self.log {
            log.write_all(&self.masker.pass(head))?;
        }
        Ok(true)
    }

    /// Reads what an exited process left in the pipe. A descendant that goes on writing is not waited for.
    pub fn drain(&mut self) -> io::Result<()> {
        for _ in 0..=TAIL_BYTES / CHUNK_BYTES {
            if !self.read_some()? {
                break;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<String> {
        let kept = self.head.len();
        let dropped = self.total - (kept + self.tail.len()) as u64;
        if dropped > 0 {
            write!(self.head, "\n[perfctl dropped {dropped} bytes of output here]\n")?;
        }
        self.head.extend(&self.tail);
        if let Some(mut log) = self.log {
            log.write_all(&self.masker.pass(&self.head[kept..]))?;
            log.write_all(&self.masker.finish())?;
        }
        Ok(String::from_utf8_lossy(&self.head).into_owned())
    }
}
