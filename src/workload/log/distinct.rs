//! A quick count of a log's different GEMM lines. Making a million problems takes long, so a log
//! past the limit is refused on this count instead.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Read};

use memchr::memmem::Finder;

use crate::clients::tunable_op;
use crate::problem::MAX_PROBLEMS;

const MAX_LINE_BYTES: u64 = 1 << 20;

/// It stops just past the limit.
pub fn count(source: impl Read) -> std::io::Result<usize> {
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
