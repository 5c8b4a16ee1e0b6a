//! Options that were typed, and that would do nothing in the command as it stands.

use anyhow::{Result, bail};
use clap::ArgMatches;
use clap::parser::ValueSource;

use super::gate::BASELINES;
use super::offered;
use super::project::Parsed;

const FOR_GATES: &[&str] = &["min_change", "tolerance", "fail_inconclusive", "policy"];
const NOT_FOR_GATES: &[&str] = &["dump_csv", "workspace", "tag", "csv", "pts"];
const FOR_FILES: &[&str] = &["keep_solution_index", "since_logic"];
const FOR_SUITE_COMMAND: &[&str] = &["run_sh", "csvfile", "problems_dir"];

/// `run` refuses them. `suite` warns, because scripts pass it one set of options for every job.
/// The project file's settings are for all commands, and are not held to this.
pub fn check(parsed: &Parsed) -> Result<()> {
    let Some(((name @ ("run" | "suite"), typed), (_, merged))) =
        parsed.typed.subcommand().zip(parsed.merged.subcommand())
    else {
        warn_of_idle(&parsed.typed);
        return Ok(());
    };
    let mut unused = vec![];
    if BASELINES.iter().any(|option| is_set(merged, &option.replace('-', "_"))) {
        unused.push((NOT_FOR_GATES, "in a gate; leave out one of the two"));
    } else {
        unused.push((FOR_GATES, "without a baseline; give --against or --against-env"));
    }
    if !is_set(merged, "slurm") {
        unused.push((&["tasks"], "without --slurm"));
    }
    if name == "run" {
        unused.push((FOR_SUITE_COMMAND, "in `run`; use `perfctl suite`"));
        if !is_set(merged, "suite") {
            unused.push((FOR_FILES, "without a file of problems; give --suite"));
        }
    }
    for (options, why) in unused {
        for option in options.iter().filter(|option| is_set(typed, option)) {
            let complaint = format!("--{} has no effect {why}", option.replace('_', "-"));
            if name == "run" {
                bail!(complaint);
            }
            tracing::warn!("{complaint}");
        }
    }
    Ok(())
}

fn warn_of_idle(mut typed: &ArgMatches) {
    let mut names = Vec::new();
    while let Some((name, inner)) = typed.subcommand() {
        names.push(name);
        typed = inner;
    }
    let command = names.join(" ");
    for option in offered::idle_in(&command) {
        if is_set(typed, &option.replace('-', "_")) {
            tracing::warn!("--{option} has no effect in `{command}`");
        }
    }
}

fn is_set(matches: &ArgMatches, id: &str) -> bool {
    matches.value_source(id) == Some(ValueSource::CommandLine)
}
