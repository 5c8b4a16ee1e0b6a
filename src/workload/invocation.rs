//! How a line of a terminal session starts a client.

use super::command::BenchClient;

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
        let mut words = line[..mark.end].split_whitespace();
        let program = words.next_back()?;
        let is_variable = |(name, _): &(&str, &str)| {
            !name.is_empty()
                && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
        };
        Some(Self {
            program,
            variables: words.filter_map(|word| word.split_once('=')).filter(is_variable).collect(),
            looks_logged: line.contains(" --lda ") && line.contains(" --alpha "),
        })
    }
}
