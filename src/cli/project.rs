//! `perfctl.toml`: options that a team always passes. They become the command line's defaults.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Arg, Command};
use toml::{Table, Value};

use crate::machine::git;
use crate::spelling;

const FILE: &str = "perfctl.toml";
/// Names another file, or none when empty.
const VARIABLE: &str = "PERFCTL_PROJECT";

/// The nearest one from the working directory up to the top of its repository, and no further:
/// a file in a shared folder above could be anyone's.
pub fn find() -> Option<PathBuf> {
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

pub fn apply(command: Command, file: &Path) -> Result<Command> {
    let settings: Table =
        toml::from_str(&crate::text::read(file)?).with_context(|| file.display().to_string())?;
    with_defaults(command, &settings, file.parent().unwrap_or(Path::new("")))
        .with_context(|| file.display().to_string())
}

/// A key applies to every command below that has the option, and a table to one command.
fn with_defaults(mut command: Command, settings: &Table, dir: &Path) -> Result<Command> {
    let (sections, options): (Vec<_>, Vec<_>) =
        settings.iter().partition(|(_, value)| value.is_table());
    for (key, value) in options {
        let (name, known) = (key.replace('_', "-"), option_names(&command));
        if !known.contains(&name) {
            bail!(spelling::unknown("option", key, known.iter().map(String::as_str)));
        }
        let word = |value: &Value| match value {
            Value::String(text) => Ok(text.clone()),
            Value::Integer(number) => Ok(number.to_string()),
            Value::Float(number) => Ok(number.to_string()),
            Value::Boolean(on) => Ok(on.to_string()),
            _ => bail!("{key} takes text, a number, true or false, or a list of them"),
        };
        let words = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
            .iter()
            .map(word)
            .collect::<Result<Vec<_>>>()?;
        command = with_default(command, &name, &words, dir)?;
    }
    for (key, section) in sections {
        let Some((inner, settings)) = command.find_subcommand(key).cloned().zip(section.as_table())
        else {
            bail!(spelling::unknown(
                "command",
                key,
                command
                    .get_subcommands()
                    .filter(|inner| !inner.is_hide_set())
                    .map(Command::get_name)
            ));
        };
        let inner = with_defaults(inner, settings, dir).with_context(|| format!("in [{key}]"))?;
        command = command.mut_subcommand(key, |_| inner);
    }
    Ok(command)
}

fn name_of(arg: &Arg) -> Option<String> {
    arg.get_long().map(|long| long.replace('_', "-"))
}

fn option_names(command: &Command) -> Vec<String> {
    let below =
        command.get_subcommands().filter(|inner| !inner.is_hide_set()).flat_map(option_names);
    command
        .get_arguments()
        .filter_map(name_of)
        .chain(below)
        .collect::<indexmap::IndexSet<_>>()
        .into_iter()
        .collect()
}

fn with_default(mut command: Command, name: &str, words: &[String], dir: &Path) -> Result<Command> {
    let found = command.get_arguments().find(|arg| name_of(arg).as_deref() == Some(name)).cloned();
    if let Some(arg) = found {
        // A path starts at the file, wherever perfctl is run.
        let is_path = arg.get_value_parser().type_id() == clap::value_parser!(PathBuf).type_id();
        let values: Vec<_> = words
            .iter()
            .map(|word| if is_path { dir.join(word).into_os_string() } else { word.into() })
            .collect();
        let trial = Command::new(FILE).arg(
            Arg::new("value")
                .long(name.to_owned())
                .ignore_case(true)
                .value_parser(arg.get_value_parser().clone()),
        );
        for value in &values {
            let mut word = std::ffi::OsString::from(format!("--{name}="));
            word.push(value);
            if let Err(error) = trial.clone().try_get_matches_from([FILE.into(), word]) {
                bail!(
                    "{}",
                    error
                        .to_string()
                        .lines()
                        .next()
                        .unwrap_or_default()
                        .trim_start_matches("error: ")
                );
            }
        }
        command = command.mut_arg(arg.get_id(), |arg| arg.required(false).default_values(values));
    }
    for inner in command.get_subcommands_mut().filter(|inner| !inner.is_hide_set()) {
        *inner = with_default(std::mem::take(inner), name, words, dir)?;
    }
    Ok(command)
}
