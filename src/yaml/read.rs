//! Reads YAML within limits, with aliases and merge keys applied.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeSeed;
use serde_json::Value;

use super::scalar::may_be_respelt;
use super::value::{Builder, LongList, Reading};
use super::{anchors, typed};

/// Values in one file, both as it is written and once aliases are expanded.
const MAX_VALUES: usize = 4_000_000;
const MAX_LARGE_BYTES: usize = 512 << 20;
const TOO_DEEP: &str = "lists and mappings nest past the limit of 128";
/// Well past the limit on nesting, since those in comments and strings count too.
const MAX_OPEN_BRACKETS: usize = 1000;

/// What is wrong with a document, and on which line, from 1.
#[derive(Debug)]
pub struct Fault {
    message: String,
    pub line: usize,
}

impl Fault {
    fn new(error: &serde_yaml::Error, text: &str) -> Self {
        let (line, index) = error.location().map_or((1, 0), |place| (place.line(), place.index()));
        let is_of_syntax = error.to_string().contains("while ");
        if let Some(line) = typed::tab_near(text, line).filter(|_| is_of_syntax) {
            return Self {
                message: format!("YAML is indented with spaces, and there is a tab at line {line}"),
                line,
            };
        }
        let rest = text.get(index..).unwrap_or_default();
        let alias = rest.split(|c: char| c.is_whitespace() || ",]}".contains(c)).next();
        let mut message = error
            .to_string()
            .replace("recursion limit exceeded", TOO_DEEP)
            .replace("unknown anchor", &format!("unknown anchor `{}`", alias.unwrap_or_default()));
        // The library leaves out a place that is the very start.
        if !message.contains(" at line ") {
            message += &format!(" at line {line}");
        }
        Self { message, line }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

/// Every document in `text` that is not empty.
pub fn documents(text: &str, reading: Reading) -> Result<Vec<Value>> {
    read(text, reading, MAX_VALUES)
}

/// The one document in `text`, or null.
pub fn document(text: &str, reading: Reading) -> Result<Value> {
    only(documents(text, reading)?)
}

/// A suite, in which a word such as `6.10` or `0x10` stays text. The items of the list under `key` go to
/// `take` as they are made, so that the values of a long list are never in memory at once.
pub fn suite_document(text: &str, key: &str, take: &mut dyn FnMut(Value)) -> Result<Value> {
    let text = prepared(text, Reading::Strict, MAX_VALUES)?;
    let mut builder =
        Builder::new(&text, Reading::Strict, MAX_VALUES, Some(LongList { key, take }));
    // `serde_yaml` gives a value's type or its text, so it takes a first reading to know which to ask for.
    if text.split(|c: char| c.is_whitespace() || ",:[]{}".contains(c)).any(may_be_respelt) {
        let dropped = LongList { key, take: &mut drop };
        let mut first = Builder::new(&text, Reading::Strict, MAX_VALUES, Some(dropped));
        first.typed_places = Some(Vec::new());
        build(&text, &mut first)?;
        builder.places_as_written = first.typed_places.unwrap_or_default();
    }
    only(build(&text, &mut builder)?)
}

/// The document in a file that a program wrote, which may be far past the usual limits.
pub fn large_document(path: &Path, reading: Reading) -> Result<Value> {
    let read_file = || {
        let source = crate::text::decoded(crate::files::open(path)?);
        let text = std::io::read_to_string(source.take(MAX_LARGE_BYTES as u64 + 1))?;
        ensure!(
            text.len() <= MAX_LARGE_BYTES,
            "it is over the limit of {} MiB; split it",
            MAX_LARGE_BYTES >> 20
        );
        only(read(&text, reading, MAX_VALUES.max(text.len()))?)
    };
    read_file().with_context(|| format!("cannot read {}", path.display()))
}

fn only(mut documents: Vec<Value>) -> Result<Value> {
    ensure!(documents.len() <= 1, "expected one YAML document, but a `---` line starts another");
    Ok(documents.pop().unwrap_or_default())
}

fn read(text: &str, reading: Reading, most_values: usize) -> Result<Vec<Value>> {
    let text = prepared(text, reading, most_values)?;
    build(&text, &mut Builder::new(&text, reading, most_values, None))
}

/// The text as the parser must get it, if it is within the limits.
fn prepared(text: &str, reading: Reading, most_values: usize) -> Result<Cow<'_, str>> {
    refuse_too_large(text, most_values)?;
    refuse_open_brackets(text)?;
    let text = typed::cleaned(text);
    if reading == Reading::Strict
        && let Some((line, number)) = typed::split_number(&text)
    {
        let message = format!(
            "`{number}` at line {line} would be read as several numbers; leave out a thousands separator, or put a space after the comma"
        );
        return Err(Fault { message, line }.into());
    }
    Ok(anchors::made_unique(text))
}

fn build<'a>(text: &'a str, builder: &mut Builder<'a, '_>) -> Result<Vec<Value>> {
    let mut found = Vec::new();
    for document in serde_yaml::Deserializer::from_str(text) {
        match builder.deserialize(document).map_err(|error| Fault::new(&error, text))? {
            Value::Null => {}
            value => found.push(value),
        }
    }
    Ok(found)
}

/// `serde_yaml` parses a whole document, at over 100 bytes a value, before it hands over the first.
/// So the values are first counted by their punctuation.
fn refuse_too_large(text: &str, most_values: usize) -> Result<()> {
    if text.len() > most_values {
        let marks = text.matches([',', ':', '[', '{', '?']).count();
        let dashes = text.split_ascii_whitespace().filter(|word| *word == "-").count();
        ensure!(
            marks + dashes <= most_values,
            "it is past the limit of {most_values} values; split it"
        );
    }
    Ok(())
}

/// The parser's time grows with the square of the depth, and the library's own limit comes after it.
fn refuse_open_brackets(text: &str) -> Result<(), Fault> {
    let mut open: usize = 0;
    let mut line = 1;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            b'\n' => line += 1,
            _ => {}
        }
        if open > MAX_OPEN_BRACKETS {
            return Err(Fault { message: format!("{TOO_DEEP} at line {line}"), line });
        }
    }
    Ok(())
}
