//! One run of a history.

use std::path::Path;

use anyhow::Result;

use crate::drive::{Goal, GoalRun};
use crate::goals::measure::Measure;
use crate::machine::git;
use crate::store::{self, Manifest, Recorded, Results, ResultsReader, Run};
use crate::text::as_typed;

/// Opens a run of perfctl with its goal.
pub type Open = fn(&Path) -> Result<GoalRun>;

pub struct ReadRun {
    pub results: Results,
    pub label: Option<String>,
    pub bisect_options: Vec<String>,
}

/// `None` for a run that measured old commits or a tuner's candidates, which are no part of a trend.
pub fn read(reader: &ResultsReader, dir: &Path, open: Open) -> Result<Option<ReadRun>> {
    if !Run::is_at(dir) {
        return Ok(Some(ReadRun {
            results: reader.read(dir)?,
            label: None,
            bisect_options: Vec::new(),
        }));
    }
    let opened = open(dir)?;
    let manifest = &opened.run.manifest;
    // Of a bisection's runs, only the plain ones of `--each` make a trend.
    let is_left_out = match manifest.subcommand() {
        Some("bisect") => manifest.goal["name"] != Measure::name(),
        other => other == Some("tune"),
    };
    if is_left_out {
        return Ok(None);
    }
    let recorded = Recorded::load(&opened.run)?;
    let mut results = Results::of_run(&opened.run, &recorded)?;
    if !recorded.is_concluded() {
        results.unfinished = opened.unfinished(&recorded)?;
    }
    Ok(Some(ReadRun {
        results,
        label: store::label_of(dir),
        bisect_options: bisect_options(manifest),
    }))
}

/// The options that make `bisect` find each commit's programs, and measure them as this run did.
fn bisect_options(manifest: &Manifest) -> Vec<String> {
    const AS_TYPED: [&str; 7] =
        ["--client", "--library", "--tensile", "--kernel-time", "--devices", "--timeout", "--arch"];
    const OF_BISECTION: [&str; 3] = ["--build", "--build-dir", "--repo"];
    let is_bisection = manifest.subcommand() == Some("bisect");
    let mut options = if is_bisection { Vec::new() } else { places_in_checkout(manifest) };
    for (name, value) in &manifest.build.env {
        options.extend(["--env".to_owned(), format!("{name}={value}")]);
    }
    let mut typed = manifest.command.iter().take_while(|word| *word != "--");
    while let Some(word) = typed.next() {
        let option = word.split('=').next().unwrap_or_default();
        if word == "--full" {
            options.push(word.clone());
        } else if AS_TYPED.contains(&option) || is_bisection && OF_BISECTION.contains(&option) {
            options.push(word.clone());
            options.extend(typed.by_ref().take(usize::from(option == word)).cloned());
        }
    }
    options
}

/// `--repo` and `--build-dir`. A build outside any checkout leaves `bisect` to search each commit's.
fn places_in_checkout(manifest: &Manifest) -> Vec<String> {
    let mut options = Vec::new();
    let text = |path: &Path| {
        if path.as_os_str().is_empty() { ".".to_owned() } else { path.display().to_string() }
    };
    let dirs = &manifest.build.dirs;
    let checkout = dirs.iter().chain(&manifest.cwd).find_map(|dir| git::top(dir));
    if let Some(top) = checkout.as_ref().filter(|_| checkout != git::top(Path::new("."))) {
        options.extend(["--repo".to_owned(), text(as_typed(top))]);
    }
    // The checkout may be on another machine, where a job mostly starts at its top.
    let top = checkout.as_ref().or(manifest.cwd.as_ref());
    for within in dirs.iter().filter_map(|dir| dir.strip_prefix(top?).ok()) {
        if !within.starts_with("..") {
            options.extend(["--build-dir".to_owned(), text(within)]);
        }
    }
    options
}
