//! One run of a history.

use std::path::Path;

use anyhow::Result;

use crate::goals::AnyGoal;
use crate::goals::drive::GoalRun;
use crate::store::{self, History, Results, ResultsReader, Run};

pub struct ReadRun {
    pub results: Results,
    pub label: Option<String>,
    pub suites: Vec<String>,
}

/// `None` for a run that measured old commits or a tuner's candidates, which are no part of a trend.
pub fn read(reader: &ResultsReader, dir: &Path) -> Result<Option<ReadRun>> {
    if !Run::is_at(dir) {
        return Ok(Some(ReadRun { results: reader.read(dir)?, label: None, suites: Vec::new() }));
    }
    let opened = GoalRun::open(dir)?;
    let manifest = &opened.run.manifest;
    let is_left_out = match opened.goal {
        AnyGoal::Bisect(_) => true,
        // Version 0.1.0 kept a bisection's steps among the other runs.
        AnyGoal::Gate(_) => manifest.subcommand() == Some("bisect"),
        _ => manifest.subcommand() == Some("tune"),
    };
    if is_left_out {
        return Ok(None);
    }
    let history = History::load(&opened.run)?;
    let mut results = Results::of_run(&opened.run, &history)?;
    if !history.is_concluded() {
        results.unfinished = opened.unfinished(&history)?;
    }
    Ok(Some(ReadRun {
        results,
        label: store::label_of(dir),
        suites: manifest.options.suites.clone(),
    }))
}
