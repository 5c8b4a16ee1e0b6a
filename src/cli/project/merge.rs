//! Adds to a command line the settings that apply to its command.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::Resettable;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, Id};

use super::settings::{GATE, ProjectSettings, Setting, name_of};
use crate::cli::gate::BASELINES;

/// The options that set variables. Each source adds its own, and replaces only those that it names.
const VARIABLES: [&str; 2] = ["env", "against-env"];

/// The settings of one table, and its name. That of the file's top is empty.
struct Layer<'a> {
    table: String,
    settings: &'a ProjectSettings,
}

/// Returns the longer command line. `typed` is what `words` say alone.
pub fn merge(
    root: &mut Command,
    mut words: Vec<OsString>,
    typed: &ArgMatches,
    settings: &ProjectSettings,
    file: &Path,
) -> Result<Vec<OsString>> {
    let mut layers = vec![Layer { table: String::new(), settings }];
    let mut options: Vec<Arg> = root.get_arguments().cloned().collect();
    let mut command = root;
    let mut typed = typed;
    let mut table = Some(settings);
    let mut path = Vec::new();
    let mut end_of_name = 1;
    while let Some((name, inner)) = typed.subcommand() {
        command = command.find_subcommand_mut(name).context("unknown command")?;
        end_of_name += words[end_of_name..].iter().take_while(|word| *word != name).count() + 1;
        path.push(name);
        table = table.and_then(|table| table.tables.get(name));
        layers.extend(table.map(|settings| Layer { table: path.join("."), settings }));
        typed = inner;
    }
    let common = Command::new("common").args(options.clone());
    options.extend(command.get_arguments().cloned());

    let mut taken: Vec<&Arg> = options.iter().filter(|arg| was_given(typed, arg)).collect();
    let is_gate = has_baseline(&options, &taken, &layers);
    if is_gate && let Some(settings) = settings.tables.get(GATE) {
        layers.push(Layer { table: GATE.to_owned(), settings });
    }
    let mut added = Vec::new();
    for layer in layers.iter().rev() {
        let outranking = taken.len();
        for (name, setting) in &layer.settings.options {
            let Some(arg) = options.iter().find(|arg| name_of(arg).as_ref() == Some(name)) else {
                continue;
            };
            let owner = if arg.is_global_set() { &common } else { &*command };
            let is_replaced = taken[..outranking].iter().any(|other| excludes(owner, arg, other));
            if is_replaced || means_something_else(name, &layer.table, setting, path[0], is_gate) {
                continue;
            }
            // To `bisect` it is a folder within each commit's checkout.
            let is_within = name == "build-dir" && path[0] == "bisect";
            let folder = match file.parent() {
                Some(folder) if !is_within => folder,
                _ => Path::new(""),
            };
            let own = words_for(arg, setting, folder).with_context(|| layer.place(name, &path))?;
            // In front, since the last value of a variable counts.
            added.splice(..0, own);
            taken.push(arg);
            // A team's `partition` waits for a command with --slurm, and is no error without it.
            if !arg.is_global_set() {
                *command = std::mem::take(command).mut_args(|own| without_needs(own, arg));
            }
        }
    }
    if is_gate && taken.iter().any(|arg| arg.get_long() == Some("against-env")) {
        added.splice(..0, for_baseline(&added));
    }
    words.splice(end_of_name..end_of_name, added);
    Ok(words)
}

/// The file's variables are for both sides, and `--against-env` keeps `--env` from the baseline.
fn for_baseline(words: &[OsString]) -> Vec<OsString> {
    let mut copies = Vec::new();
    for word in words {
        if let Some(variable) = word.to_string_lossy().strip_prefix("--env=") {
            copies.push(format!("--against-env={variable}").into());
        }
    }
    copies
}

impl Layer<'_> {
    fn place(&self, name: &str, path: &[&str]) -> String {
        if self.table.is_empty() {
            let command = path.join(" ");
            format!(
                "`{name}` is not valid for `{command}`; correct it, or move it under a command's table"
            )
        } else {
            format!("`{name}` in [{}]", self.table)
        }
    }
}

fn without_needs(own: Arg, from_file: &Arg) -> Arg {
    if own.get_id() == from_file.get_id() { own.requires(Resettable::<Id>::Reset) } else { own }
}

fn was_given(typed: &ArgMatches, arg: &Arg) -> bool {
    let source = typed.value_source(arg.get_id().as_str());
    matches!(source, Some(ValueSource::CommandLine | ValueSource::EnvVariable))
}

fn has_baseline(options: &[Arg], given: &[&Arg], layers: &[Layer]) -> bool {
    let is_set = |name: &str| {
        given.iter().any(|arg| arg.get_long() == Some(name))
            || layers.iter().any(|layer| layer.settings.options.contains_key(name))
    };
    let can_gate = options.iter().any(|arg| arg.get_long() == Some("against"));
    can_gate && BASELINES.into_iter().any(is_set)
}

/// Whether `other` replaces `arg`, or the two cannot go together.
fn excludes(command: &Command, arg: &Arg, other: &Arg) -> bool {
    if arg.is_global_set() != other.is_global_set() {
        return false;
    }
    if arg.get_id() == other.get_id() {
        return !VARIABLES.contains(&arg.get_long().unwrap_or_default());
    }
    command.get_arg_conflicts_with(arg).iter().any(|one| one.get_id() == other.get_id())
        || command.get_arg_conflicts_with(other).iter().any(|one| one.get_id() == arg.get_id())
}

/// A few options share a name and not a meaning. Only the command's own table sets those.
fn means_something_else(
    name: &str,
    table: &str,
    setting: &Setting,
    command: &str,
    is_gate: bool,
) -> bool {
    let is_size = matches!(setting, Setting::One(text) if crate::quantity::bytes(text).is_ok());
    match name {
        // To a gate, a bisection or a tuner it is a limit, which would cut their tests short.
        "launches" if is_gate => table != GATE,
        "launches" => table.is_empty() && !["suite", "run"].contains(&command),
        // A run has stored its own, and `show --policy` judges it anew.
        "policy" => table.is_empty() && command == "show",
        // A run keeps what it was started with, and a shared file should hold no secret.
        "env" | "against-env" | "timeout" | "devices" => table.is_empty() && command == "resume",
        // A size is the tuner's workspace, and anything else is hipblaslt-perf's folder.
        "workspace" => table.is_empty() && is_size != (command == "tune"),
        _ => false,
    }
}

fn words_for(arg: &Arg, setting: &Setting, folder: &Path) -> Result<Vec<OsString>> {
    let flag = OsString::from(format!("--{}", arg.get_long().unwrap_or_default()));
    if !arg.get_action().takes_values() {
        return Ok(vec![flag; times_given(arg, setting)?]);
    }
    let values = match setting {
        Setting::Switch(on) => vec![on.to_string()],
        Setting::One(value) => vec![value.clone()],
        Setting::List(values) => values.clone(),
    };
    let is_repeatable = matches!(arg.get_action(), ArgAction::Append);
    ensure!(values.len() <= 1 || is_repeatable, "it takes one value, not a list");
    let is_path = arg.get_value_parser().type_id() == clap::value_parser!(PathBuf).type_id();
    let mut words = Vec::new();
    for value in values {
        let mut word = flag.clone();
        word.push("=");
        // A path starts at the file, wherever perfctl is run.
        word.push(if is_path && value != "-" { folder.join(value) } else { value.into() });
        check(arg, &word)?;
        words.push(word);
    }
    Ok(words)
}

fn times_given(arg: &Arg, setting: &Setting) -> Result<usize> {
    let is_counted = matches!(arg.get_action(), ArgAction::Count);
    match setting {
        Setting::Switch(on) => Ok(usize::from(*on)),
        Setting::One(text) if is_counted => Ok(text.parse::<u8>()?.into()),
        Setting::One(text) if text == "true" || text == "false" => Ok(usize::from(text == "true")),
        _ => bail!("it takes true or false"),
    }
}

/// Parses the word alone, so that the error names the file and not the command line.
fn check(arg: &Arg, word: &OsString) -> Result<()> {
    let alone = Arg::new("value")
        .long(arg.get_long().unwrap_or_default().to_owned())
        .ignore_case(arg.is_ignore_case_set())
        .value_delimiter(arg.get_value_delimiter())
        .value_parser(arg.get_value_parser().clone());
    let trial = Command::new("perfctl").no_binary_name(true).arg(alone);
    let Err(error) = trial.try_get_matches_from([word]) else { return Ok(()) };
    let message = error.to_string();
    bail!("{}", message.lines().next().unwrap_or_default().trim_start_matches("error: "))
}
