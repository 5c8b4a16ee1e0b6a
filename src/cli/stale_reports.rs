//! Takes an earlier verdict out of the report files before the command line is parsed, so that a
//! CI job that is refused or killed cannot publish the last job's pass.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::report_files;
use crate::files::{self, Old};
use crate::report::{self, Format};

/// Options that name a file to write, other than a report.
const OTHER_OUTPUTS: [&str; 3] = ["--write-suite", "--bundle", "--tunableop"];

#[derive(Default)]
pub struct StaleReports {
    seen: Vec<PathBuf>,
    /// A workload can be text or CSV, so such a report may yet turn out to be an input, as when a
    /// suite includes it. Each has a copy until that is known.
    copies: Vec<(PathBuf, PathBuf)>,
}

impl StaleReports {
    /// It also notes as an input every other file that the words name.
    pub fn withdraw(&mut self, words: &[OsString]) {
        if words.iter().any(|word| word == "-h" || word == "--help") {
            return;
        }
        let (outputs, others) = split(words);
        files::note_input(Path::new("/dev/stdin"));
        for word in others {
            // As in `--env=NAME=FILE`.
            for part in word.as_bytes().split(|byte| *byte == b'=') {
                files::note_input(Path::new(OsStr::from_bytes(part)));
            }
            files::note_input(Path::new(word));
        }
        for path in outputs {
            if !self.seen.iter().any(|seen| seen == path) {
                self.seen.push(path.to_owned());
                // The command's own check of its files says what is wrong with this one.
                let _ = self.withdraw_file(path);
            }
        }
    }

    fn withdraw_file(&mut self, path: &Path) -> Result<()> {
        let Some(format) = report::format_of_report(path) else { return Ok(()) };
        files::destination(path, Old::Report)?;
        let placeholder = report_files::placeholder(format, None)?;
        if matches!(format, Format::Table | Format::Csv) && std::fs::read(path)? != placeholder {
            self.copies.push((path.to_owned(), files::back_up(path)?));
        }
        files::save(path, Old::Report, &placeholder)
    }

    /// Puts back the reports that were inputs. A command that was refused may not have come to
    /// read them, so its copies stay.
    pub fn settle(self, was_refused: bool) -> Result<()> {
        let mut input = None;
        for (path, copy) in self.copies {
            if files::is_input(&path) {
                files::write_whole(&path, &std::fs::read(&copy)?)?;
                input = Some(path);
            } else if was_refused {
                tracing::info!("the earlier {} is now {}", path.display(), copy.display());
                continue;
            }
            std::fs::remove_file(copy)?;
        }
        match input {
            Some(path) => bail!("{} is an input; write to another file", path.display()),
            None => Ok(()),
        }
    }
}

/// The values of `-o`, and the words that name no output. clap cannot do this, since it stops at
/// the first mistake.
fn split(words: &[OsString]) -> (Vec<&Path>, Vec<&OsStr>) {
    let mut outputs = Vec::new();
    let mut others = Vec::new();
    let mut words = words.iter().skip(1).map(OsString::as_os_str);
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        if word == "--" {
            others.extend(words.by_ref());
        } else if let Some(attached) = after_output_flag(word) {
            let value = if attached.is_empty() { words.next() } else { Some(attached) };
            outputs.extend(value.map(Path::new));
        } else if OTHER_OUTPUTS.contains(&&*text) {
            words.next();
        } else if !text.split_once('=').is_some_and(|(flag, _)| OTHER_OUTPUTS.contains(&flag)) {
            others.push(word);
        }
    }
    (outputs, others)
}

/// What follows the flag in `--output`, `--output=FILE`, `-o`, `-oFILE` or `-qo=FILE`.
fn after_output_flag(word: &OsStr) -> Option<&OsStr> {
    let bytes = word.as_bytes();
    let rest = if bytes == b"--output" || bytes.starts_with(b"--output=") {
        &bytes["--output".len()..]
    } else {
        let letters = bytes.strip_prefix(b"-")?;
        let switches = letters.iter().take_while(|letter| b"qv".contains(letter)).count();
        letters[switches..].strip_prefix(b"o")?
    };
    Some(OsStr::from_bytes(rest.strip_prefix(b"=").unwrap_or(rest)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_output_is_found() {
        let line =
            "perfctl suite s -o a -ob -qo=c --output d --output=e --bundle f --bundle=g -- -o h";
        let words: Vec<OsString> = line.split(' ').map(OsString::from).collect();
        let (outputs, others) = split(&words);
        assert_eq!(outputs, ["a", "b", "c", "d", "e"].map(Path::new));
        assert_eq!(others, ["suite", "s", "-o", "h"]);
    }
}
