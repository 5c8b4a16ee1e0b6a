//! How a line of a terminal session starts a client.

use super::command::BenchClient;
use super::log;

pub struct Invocation<'a> {
    /// The client's path.
    pub program: &'a str,
    /// Those that are set before it.
    pub variables: Vec<(&'a str, &'a str)>,
    /// It has options that the libraries log, and that few people type.
    pub looks_logged: bool,
}

impl<'a> Invocation<'a> {
    pub fn in_line(line: &'a str) -> Option<Self> {
        let mark = BenchClient::find(line)?;
        Some(Self {
            program: line[..mark.end].split_whitespace().next_back()?,
            variables: log::variables(&line[..mark.start]).collect(),
            looks_logged: line.contains(" --lda ") && line.contains(" --alpha "),
        })
    }
}
