//! `perfctl.toml`: options that a team always passes. The command line is parsed first, and the
//! file supplies what it left out. The options are looked up in clap, so none is listed here.

mod merge;
mod settings;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{ArgMatches, Command};

use crate::machine::git;
use settings::Settings;

const FILE: &str = "perfctl.toml";
/// Names another file, or none when empty.
const VARIABLE: &str = "PERFCTL_PROJECT";

/// The nearest one from the working directory up to the top of its repository, and no further:
/// a file in a shared folder above could be anyone's.
fn find() -> Option<PathBuf> {
    if let Some(named) = std::env::var_os(VARIABLE) {
        return (!named.is_empty()).then(|| named.into());
    }
    let cwd = std::env::current_dir().ok()?;
    let top = git::top(&cwd).unwrap_or(cwd.clone());
    cwd.ancestors()
        .take_while(|dir| dir.starts_with(&top))
        .map(|dir| dir.join(FILE))
        .find(|file| file.is_file())
}

pub struct Parsed {
    /// The command line alone, which may lack what the file supplies.
    pub typed: ArgMatches,
    pub merged: ArgMatches,
    pub file: Option<PathBuf>,
}

/// Exits after printing the help or a usage error. `before_parsing` gets the words as typed, and
/// again with those of the file.
pub fn parse(
    mut command: Command,
    words: Vec<OsString>,
    mut before_parsing: impl FnMut(&[OsString]),
) -> Result<Parsed> {
    before_parsing(&words);
    let Ok(typed) = command.clone().ignore_errors(true).try_get_matches_from(&words) else {
        let merged = command.get_matches_from(words);
        return Ok(Parsed { typed: merged.clone(), merged, file: None });
    };
    // What perfctl starts of itself has all its options from the run.
    let subcommand = typed.subcommand_name().and_then(|name| command.find_subcommand(name));
    let is_users = subcommand.is_some_and(|subcommand| !subcommand.is_hide_set());
    let Some(file) = find().filter(|_| is_users) else {
        return Ok(Parsed { typed, merged: command.get_matches_from(words), file: None });
    };
    let text = crate::text::read(&file)?;
    let merged = Settings::parse(&text, &command)
        .and_then(|settings| merge::merge(&mut command, words, &typed, &settings, &file))
        .with_context(|| file.display().to_string())?;
    before_parsing(&merged);
    Ok(Parsed { typed, merged: command.get_matches_from(merged), file: Some(file) })
}
