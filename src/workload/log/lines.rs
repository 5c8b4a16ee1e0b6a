//! Joins a text's lines into whole commands, and sets Markdown's code blocks apart.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result};

use super::lead;
use crate::clients::reading::Columns;
use crate::workload::command::{BenchClient, Mark, is_option};
use crate::workload::open::unreadable;

/// A longer line is no command. Progress bars make such lines, and its rest is read as another.
const MAX_LINE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Line {
    pub text: String,
    /// Of its first part, from 1.
    pub number: usize,
    pub mark: Option<Mark>,
    /// The file ends without a line break.
    pub is_unterminated: bool,
}

/// A fenced block, until it ends or turns out too long for a script.
struct Block {
    text: String,
    first_line: usize,
}

pub trait LineReader {
    fn take(&mut self, line: &Line) -> Result<()>;

    /// Reads a code block as a script, if it is one.
    fn take_script(&mut self, text: &str, first_line: usize) -> Result<bool>;
}

pub struct Lines<'r, R> {
    reader: &'r mut R,
    /// The latest line, which the next may continue.
    held: Line,
    block: Option<Block>,
    is_within_fence: bool,
}

impl<'r, R: LineReader> Lines<'r, R> {
    pub fn feed(source: impl Read, path: &Path, reader: &'r mut R) -> Result<()> {
        let mut lines = Self { reader, held: Line::default(), block: None, is_within_fence: false };
        let mut source = BufReader::with_capacity(1 << 18, source);
        let mut bytes = Vec::new();
        let mut is_terminated = true;
        for number in 1.. {
            bytes.clear();
            let read = source.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut bytes);
            if read.with_context(|| unreadable(path))? == 0 {
                break;
            }
            is_terminated = bytes.ends_with(b"\n") || bytes.ends_with(b"\r");
            let bytes = bytes.trim_ascii_end();
            let text =
                str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
            let text = if text.contains('\x1b') { without_colours(&text).into() } else { text };
            for part in text.split('\r') {
                lines.take(part, number)?;
            }
        }
        lines.end_block()?;
        lines.held.is_unterminated = !is_terminated;
        lines.reader.take(&lines.held)
    }

    fn take(&mut self, text: &str, number: usize) -> Result<()> {
        let start = text.trim_start();
        if start.starts_with("```") && !start[3..].contains("```") || start.starts_with("~~~") {
            self.end_block()?;
            self.join("", number)?;
            self.is_within_fence = !self.is_within_fence;
            let block = Block { text: String::new(), first_line: number + 1 };
            self.block = self.is_within_fence.then_some(block);
            return Ok(());
        }
        let Some(block) = &mut self.block else { return self.join(text, number) };
        block.text.extend([text, "\n"]);
        if block.text.len() > MAX_LINE_BYTES {
            self.end_block()?;
        }
        Ok(())
    }

    fn end_block(&mut self) -> Result<()> {
        let Some(Block { text, first_line }) = self.block.take() else { return Ok(()) };
        if !self.reader.take_script(&text, first_line)? {
            for (number, line) in (first_line..).zip(text.lines()) {
                self.join(line, number)?;
            }
        }
        Ok(())
    }

    fn join(&mut self, text: &str, number: usize) -> Result<()> {
        // Markdown's bold. In a shell's arithmetic the stars are a power.
        let continues_command = self.held.mark.is_some() && self.held.text.ends_with('\\');
        let has_bold = text.contains("**")
            && !text.contains("((")
            && (continues_command || text.contains("blas"));
        let plain = has_bold.then(|| text.replace("**", ""));
        let text = plain.as_deref().unwrap_or(text);
        let mark = BenchClient::find(text);
        let joint = self.joint(text, mark.is_some());
        let held = &mut self.held;
        if let Some(joint) = joint
            && held.text.len() < MAX_LINE_BYTES
        {
            if held.text.ends_with('\\') {
                held.text.pop();
            }
            held.text.extend([joint, text.trim_start().trim_start_matches("> ")]);
            if held.mark.is_none() && (mark.is_some() || held.text.len() < 1000) {
                held.mark = BenchClient::find(&held.text);
            }
            return Ok(());
        }
        self.reader.take(held)?;
        text.clone_into(&mut held.text);
        (held.number, held.mark) = (number, mark);
        Ok(())
    }

    /// What goes between the held line and this one, if this one continues it.
    fn joint(&self, text: &str, is_command: bool) -> Option<&'static str> {
        let held = &self.held;
        if held.text.ends_with('\\') {
            let is_comment = held.text.trim_start().starts_with('#');
            // A stray `\` after a whole command must not swallow the next.
            let is_stray = is_command
                && held.mark.is_some()
                && !held.text.trim_end_matches(['\\', ' ']).ends_with(['&', ';', '|']);
            return (!is_comment && !is_stray).then_some(" ");
        }
        // A terminal shows `> ` while a loop or a quote is open.
        if text.starts_with("> ") && lead::after_prompt(&held.text).is_some() {
            return Some("\n");
        }
        let is_wrapped = !is_command && held.mark.is_some() && continues(&held.text, text);
        is_wrapped.then_some(" ")
    }
}

/// Launchers and terminals colour lines with `ESC [ ... m`.
fn without_colours(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';' || c == '?');
        plain += rest.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(rest);
    }
    plain
}

/// Whether a line is the rest of a command that a document or a terminal wrapped.
fn continues(command: &str, line: &str) -> bool {
    let mut words = line.split_whitespace();
    let (Some(first), second) = (words.next(), words.next()) else { return false };
    let is_client_option = |word: &str| {
        let name = word.trim_start_matches('-');
        is_option(word)
            && (Columns::knows(name) || BenchClient::taking(word).is_some() || name == "f")
    };
    let awaits_value = || command.rsplit(' ').next().is_some_and(is_option);
    let is_number = first.parse::<f64>().is_ok();
    match second {
        _ if is_option(first) => !line.contains(':'),
        None => (is_number || first.ends_with("_r") || first.len() == 1) && awaits_value(),
        // A word that was broken in two is joined as two, so that the command is reported.
        Some(second) => {
            is_client_option(second) && (is_number || awaits_value() || second.starts_with("--"))
        }
    }
}
