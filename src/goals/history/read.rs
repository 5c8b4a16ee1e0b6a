//! One run of a history.

use std::path::Path;

use anyhow::Result;

use crate::drive::{Goal, GoalRun};
use crate::goals::measure::Measure;
use crate::store::{self, Recorded, Results, ResultsReader, Run};

/// Opens a run of perfctl with its goal.
pub type Open = fn(&Path) -> Result<GoalRun>;

pub struct ReadRun {
    pub results: Results,
    pub label: Option<String>,
    pub suites: Vec<String>,
}

/// `None` for a run that measured old commits or a tuner's candidates, which are no part of a trend.
pub fn read(reader: &ResultsReader, dir: &Path, open: Open) -> Result<Option<ReadRun>> {
    if !Run::is_at(dir) {
        return Ok(Some(ReadRun { results: reader.read(dir)?, label: None, suites: Vec::new() }));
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
        suites: manifest.options.suites.clone(),
    }))
}
