//! A quick count of a log's different GEMM lines. Making a million problems takes long, so a log
//! past the limit is refused on this count instead.

use std::cell::Cell;
use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::rc::Rc;

use memchr::memmem::Finder;

use crate::clients::tunable_op;
use crate::problem::MAX_PROBLEMS;

const MAX_LINE_BYTES: u64 = 1 << 20;

/// It stops just past the limit.
pub fn count(source: impl Read) -> io::Result<usize> {
    let starts = ["-bench ", "function", tunable_op::MARK].map(Finder::new);
    let sizes = [" -k ", "K:", tunable_op::MARK].map(Finder::new);
    let mut seen = HashSet::new();
    let hasher = RandomState::new();
    let mut source = BufReader::with_capacity(1 << 18, source);
    let mut line = Vec::new();
    while seen.len() as u128 <= MAX_PROBLEMS {
        line.clear();
        if source.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        // What stands before the command, such as a time, makes no other problem.
        let start = starts
            .iter()
            .zip(&sizes)
            .find_map(|(start, size)| size.find(&line).and(start.find(&line)));
        if let Some(start) = start {
            seen.insert(hasher.hash_one(&line[start..]));
        }
    }
    Ok(seen.len())
}

/// A pipe that, once asked, counts the rest of its lines before it hands on any more. It keeps them
/// in a temporary file meanwhile.
pub struct Lookahead<R> {
    source: R,
    is_asked: Rc<Cell<bool>>,
    rest: Option<File>,
}

impl<R: Read> Lookahead<R> {
    pub fn new(source: R, is_asked: Rc<Cell<bool>>) -> Self {
        Self { source, is_asked, rest: None }
    }
}

impl<R: Read> Read for Lookahead<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_asked.take() {
            let mut rest = tempfile::tempfile()?;
            if count(Copied { source: &mut self.source, copy: &mut rest })? as u128 > MAX_PROBLEMS {
                let why =
                    format!("it is past the limit of {MAX_PROBLEMS} distinct problems; split it");
                return Err(io::Error::other(why));
            }
            rest.rewind()?;
            self.rest = Some(rest);
        }
        match &mut self.rest {
            Some(rest) => rest.read(buffer),
            None => self.source.read(buffer),
        }
    }
}

struct Copied<'a, R> {
    source: &'a mut R,
    copy: &'a mut File,
}

impl<R: Read> Read for Copied<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.copy.write_all(&buffer[..length])?;
        Ok(length)
    }
}
