//! `perfctl.toml`: options that a team always passes. The command line is parsed first, and the
//! file supplies what it left out. The options are looked up in clap, so none is listed here.

mod merge;
mod settings;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{ArgMatches, Command};

use super::printable;
use crate::machine::git;
use settings::ProjectSettings;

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
    note_secrets(&words);
    before_parsing(&words);
    let Ok(typed) = command.clone().ignore_errors(true).try_get_matches_from(&words) else {
        let merged = matches(command, words);
        return Ok(Parsed { typed: merged.clone(), merged, file: None });
    };
    // What perfctl starts of itself has all its options from the run.
    let subcommand = typed.subcommand_name().and_then(|name| command.find_subcommand(name));
    let is_users = subcommand.is_some_and(|subcommand| !subcommand.is_hide_set());
    let file = if is_users { find() } else { None };
    let Some(file) = file else {
        return Ok(Parsed { typed, merged: matches(command, words), file: None });
    };
    let text = crate::text::read(&file)?;
    let merged = ProjectSettings::parse(&text, &command)
        .and_then(|settings| merge::merge(&mut command, words, &typed, &settings, &file))
        .with_context(|| file.display().to_string())?;
    note_secrets(&merged);
    before_parsing(&merged);
    Ok(Parsed { typed, merged: matches(command, merged), file: Some(file) })
}

fn note_secrets(words: &[OsString]) {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    crate::secret::note(&words);
}

/// A usage error quotes what was typed, which may not be fit to show.
fn matches(command: Command, words: Vec<OsString>) -> ArgMatches {
    let has_control_character =
        words.iter().any(|word| word.to_string_lossy().contains(char::is_control));
    let error = match command.try_get_matches_from(words) {
        Ok(matches) => return matches,
        Err(error) => error,
    };
    let plain = error.to_string();
    let shown = printable::message(&plain);
    if !error.use_stderr() || shown == plain && !has_control_character {
        error.exit();
    }
    eprint!("{shown}");
    std::process::exit(error.exit_code())
}
