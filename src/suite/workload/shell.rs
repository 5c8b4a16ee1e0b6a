//! As much of a shell's syntax as it takes to read one command. Nothing is expanded or run.

use anyhow::{Result, ensure};

/// A command's arguments, and what follows the operator that ends it.
pub fn arguments(text: &str) -> Result<(Vec<String>, &str)> {
    let (mut quote, mut previous) = (None, ' ');
    let ends_command = |c: char| {
        let bare = quote.is_none() && previous != '\\';
        let ends = bare && ("|&;<>)".contains(c) || c == '#' && previous.is_whitespace());
        if bare && "'\"".contains(c) {
            quote = Some(c);
        } else if quote == Some(c) {
            quote = None;
        }
        previous = c;
        ends
    };
    let (mut command, rest) = text.split_at(text.find(ends_command).unwrap_or(text.len()));
    if rest.starts_with('>') {
        command = command.strip_suffix(" 2").or(command.strip_suffix(" 1")).unwrap_or(command);
    }
    ensure!(
        !command.contains(['$', '`']),
        "it uses a shell variable; write the values out, or use a suite with a sweep"
    );
    Ok((shell_words::split(command)?, rest))
}

/// What stands before a client's name on its line.
pub enum Lead<'a> {
    Comment,
    /// The client is only mentioned, as by `echo`.
    Mention,
    Command {
        calls: u64,
        variables: Vec<&'a str>,
    },
}

impl<'a> Lead<'a> {
    pub fn of(text: &'a str) -> Self {
        const MENTIONS: &[&str] =
            &["echo", "printf", "which", "ls", "cp", "chmod", "grep", "alias"];
        let text = text.rsplit([';', '&', '|']).next().unwrap_or_default();
        let mut words = text.split_whitespace();
        if words.clone().any(|word| word == "#") || text.trim_start().starts_with('#') {
            return Self::Comment;
        }
        if words.clone().any(|word| MENTIONS.contains(&word)) {
            return Self::Mention;
        }
        let is_variable = |name: &&str| {
            name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
        };
        let variables = words
            .clone()
            .filter_map(|word| Some(word.split_once('=')?.0).filter(is_variable))
            .collect();
        // The count that `uniq -c` puts first. A longer number is a time.
        let count = words.next().filter(|word| word.len() < 10).and_then(|word| word.parse().ok());
        Self::Command { calls: count.unwrap_or(1), variables }
    }
}
