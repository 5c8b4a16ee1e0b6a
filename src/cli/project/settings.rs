//! The file's content, checked against the commands and options that exist.

use anyhow::{Context, Result, bail};
use clap::{Arg, Command};
use indexmap::{IndexMap, IndexSet};
use toml::de::{DeTable, DeValue};

use crate::spelling;

/// The table for `suite` and `run` with a baseline. It is the only one that names no command.
pub const GATE: &str = "gate";

/// They decide what is deleted, which a file that one may not know of must never do.
const ONLY_TYPED: [&str; 4] = ["prune", "keep", "older-than", "yes"];

#[derive(Default)]
pub struct ProjectSettings {
    /// By long name, with `-` between words.
    pub options: IndexMap<String, Setting>,
    pub tables: IndexMap<String, ProjectSettings>,
}

pub enum Setting {
    Switch(bool),
    One(String),
    List(Vec<String>),
}

impl ProjectSettings {
    pub fn parse(text: &str, command: &Command) -> Result<Self> {
        Self::of_table(DeTable::parse(text)?.into_inner(), command)
    }

    fn of_table(table: DeTable, command: &Command) -> Result<Self> {
        let mut settings = Self::default();
        let known = option_names(command);
        for (key, value) in table {
            let (key, value) = (key.into_inner(), value.into_inner());
            if let DeValue::Table(inner) = value {
                let inner = Self::of_table(inner, subcommand(command, &key)?);
                settings
                    .tables
                    .insert(key.to_string(), inner.with_context(|| format!("in [{key}]"))?);
                continue;
            }
            let name = key.replace('_', "-");
            if !known.contains(&name) {
                bail!(spelling::unknown("option", &key, known.iter().map(String::as_str)));
            }
            if ONLY_TYPED.contains(&name.as_str()) {
                bail!(
                    "`{key}` deletes runs, so a file cannot set it; remove it, and give --{name} on the command line"
                );
            }
            let setting = Setting::of(value).with_context(|| format!("in `{key}`"))?;
            settings.options.insert(name, setting);
        }
        Ok(settings)
    }
}

impl Setting {
    fn of(value: DeValue) -> Result<Self> {
        Ok(match value {
            DeValue::Boolean(on) => Self::Switch(on),
            DeValue::Array(items) => Self::List(
                items.into_iter().map(|item| word(item.into_inner())).collect::<Result<_>>()?,
            ),
            other => Self::One(word(other)?),
        })
    }
}

fn word(value: DeValue) -> Result<String> {
    match value {
        DeValue::String(text) => Ok(text.into_owned()),
        DeValue::Integer(number) => {
            Ok(i64::from_str_radix(number.as_str(), number.radix())?.to_string())
        }
        // As it is written, since the tag 6.10 is not 6.1.
        DeValue::Float(number) => Ok(number.as_str().to_owned()),
        _ => bail!("expected text, a number, true or false, or a list of texts or numbers"),
    }
}

fn subcommand<'a>(command: &'a Command, table: &str) -> Result<&'a Command> {
    let name = if table == GATE { "suite" } else { table };
    match command.find_subcommand(name) {
        Some(found) => Ok(found),
        None => Err(spelling::unknown("command", table, visible(command).map(Command::get_name))),
    }
}

fn visible(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|inner| !inner.is_hide_set())
}

pub fn name_of(arg: &Arg) -> Option<String> {
    arg.get_long().map(|long| long.replace('_', "-"))
}

/// Those of the command and of every command below it.
fn option_names(command: &Command) -> IndexSet<String> {
    let mut names: IndexSet<_> = command.get_arguments().filter_map(name_of).collect();
    for inner in visible(command) {
        names.extend(option_names(inner));
    }
    names
}
