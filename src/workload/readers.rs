//! Hands a file to the reader of its format.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::found::Found;
use super::left_out::{LeftOut, Reason};
use super::open::unreadable;
use super::options::Format;
use super::script::{self, Script, Shell};
use super::{bench_yaml, log, table, trace};
use crate::clients::tensile::read_gemms;
use crate::text;

/// How much of a file decides its format.
pub const HEAD_BYTES: u64 = 1 << 18;

pub fn start_of(path: &Path, source: &mut impl Read) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    source.take(HEAD_BYTES).read_to_end(&mut start).with_context(|| unreadable(path))?;
    Ok(start)
}

pub fn read_problems(format: Format, all: impl Read, head: &str, found: &mut Found) -> Result<()> {
    let path = found.path;
    match format {
        Format::Suite | Format::Model => bail!("{} lists no GEMMs of its own", path.display()),
        Format::Script => read_script(all, head, found),
        Format::Log => {
            log::read(all, head, found)?;
            if head.contains("|--") || head.contains("| --") || head.contains("|:-") {
                note_unread_table(head, found);
            }
            Ok(())
        }
        Format::BenchYaml => bench_yaml::read(&whole(path, all)?, found),
        Format::Table | Format::Aiter if table::list::recognises(head) => {
            table::list::read(&whole(path, all)?, found)
        }
        Format::Table | Format::Aiter => table::read(&whole(path, all)?, found),
        Format::Tensile => read_tensile(&whole(path, all)?, found),
        Format::Trace if trace::sheet::recognises(head) => {
            trace::sheet::read(&whole(path, all)?, found)
        }
        Format::Trace => trace::read(all, found),
    }
}

pub fn whole(path: &Path, source: impl Read) -> Result<String> {
    let text = text::read_from(source).with_context(|| unreadable(path))?;
    Ok(if text.contains('\r') { with_newlines(text.as_bytes()) } else { text })
}

fn read_tensile(text: &str, found: &mut Found) -> Result<()> {
    found.unit = "size";
    let gemms = if read_gemms::is_results(text) {
        read_gemms::of_results(text)
    } else {
        read_gemms::of_config(text)
    };
    for gemm in gemms.with_context(|| found.path.display().to_string())? {
        match gemm {
            Ok(gemm) => drop(found.add(gemm)),
            Err(error) => found.leave_out(None, Reason::of(&error)),
        }
    }
    Ok(())
}

/// The text with every kind of line break as `\n`.
pub fn with_newlines(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

fn note_unread_table(head: &str, found: &mut Found) {
    if table::has_header(head) {
        let why =
            "its commands are read, and not its table of sizes; --input-format table reads that";
        found.note(why);
        found.other_unread.push(LeftOut::unread(found.path.display(), 1, "table", why));
    }
}

/// A script that is too large or is not valid shell is read a line at a time.
fn read_script(mut source: impl Read, head: &str, found: &mut Found) -> Result<()> {
    let mut bytes = Vec::new();
    let read = source.by_ref().take(script::MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
    read.with_context(|| unreadable(found.path))?;
    let text = with_newlines(&bytes);
    let parsed = if bytes.len() > script::MAX_BYTES {
        Err(anyhow::anyhow!("it is over {} MiB", script::MAX_BYTES >> 20))
    } else {
        Script::parse(&text)
    };
    match parsed {
        Ok(script) => {
            let outcome = Shell::default().follow(&script, 1);
            let outcome = outcome.with_context(|| found.path.display().to_string())?;
            // A file can be named like a script and be something else.
            if outcome.commands.is_empty() && outcome.left_out.is_empty() {
                return log::read(text.as_bytes(), head, found);
            }
            outcome.add_to(found)
        }
        Err(error) => {
            found.note(format!(
                "it is read line by line, without its variables and loops: {error:#}"
            ));
            log::read(bytes.as_slice().chain(source), head, found)
        }
    }
}
