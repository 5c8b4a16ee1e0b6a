//! `--against`: interleave two builds and judge.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::goal::Goal;
use super::output::Output;
use super::{Exit, setup};
use crate::clients::Build;
use crate::compare::{self, Comparisons};
use crate::engine::{Interleave, Strategy};
use crate::report::comparisons::ComparisonReport;
use crate::stats::{Rule, Verdict};
use crate::store::{History, Run};

#[derive(Clone, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Comparing")]
pub struct Args {
    /// Interleave with the baseline build in DIR and judge; repeat if it has several folders
    #[arg(long, value_name = "DIR")]
    pub against: Vec<PathBuf>,
    /// Interleave with a baseline that has this variable in place of those of --env
    #[arg(long, value_name = "K=V", value_parser = setup::variable)]
    pub against_env: Vec<(String, String)>,
    #[command(flatten)]
    pub thresholds: Thresholds,
}

#[derive(Clone, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Comparing")]
pub struct Thresholds {
    /// The smallest change that is called slower or faster
    #[arg(long, value_name = "PERCENT", default_value = "1%", value_parser = share)]
    pub min_change: f64,
    /// `same` means shown to be within this
    #[arg(long, value_name = "PERCENT", default_value = "3%", value_parser = share)]
    pub tolerance: f64,
    /// Exit with 3 when a problem is inconclusive, too
    #[arg(long)]
    pub fail_inconclusive: bool,
}

/// `5` and `5%` are 0.05. A bare `0.05` could mean either, so it is refused.
pub fn share(text: &str) -> Result<f64> {
    let number = text
        .trim()
        .trim_end_matches('%')
        .trim()
        .parse()
        .ok()
        .filter(|number| (0.0..1000.0).contains(number));
    let percent: f64 = number.context("expected a percentage such as 2%")?;
    ensure!(
        text.contains('%') || percent == 0.0 || percent >= 0.5,
        "this is a percentage: write {percent}% or {}%",
        (percent * 1e8).round() / 1e6
    );
    Ok(percent / 100.0)
}

impl Thresholds {
    /// `cap` is the most launches a side, where launches are made.
    pub fn rule(&self, cap: Option<u32>) -> Result<Rule> {
        let max_launches = cap.map_or(Rule::default().max_launches, |cap| cap as usize);
        ensure!(
            max_launches > 1,
            "one launch a side cannot decide anything; give --launches 3 or more, or leave it out"
        );
        // Otherwise a change could be too large to be the same and too small to be called.
        let tolerance = self.tolerance.max(self.min_change);
        Ok(Rule { min_change: self.min_change, tolerance, max_launches, ..Rule::default() })
    }
}

impl Args {
    /// The baseline differs from `new` only in what was asked.
    pub fn baseline(&self, new: &Build) -> Result<Option<Build>> {
        let mut base = new.clone();
        if !self.against.is_empty() {
            base.dirs = setup::folders(&self.against)?;
            base.tensile = None;
        }
        if !self.against_env.is_empty() {
            base.env.clone_from(&self.against_env);
        }
        Ok((!self.against.is_empty() || !self.against_env.is_empty()).then_some(base))
    }

    pub fn goal(&self, cap: Option<u32>) -> Result<Gate> {
        Ok(Gate { rule: self.thresholds.rule(cap)?, strict: self.thresholds.fail_inconclusive })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Gate {
    pub rule: Rule,
    pub strict: bool,
}

impl Goal for Gate {
    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Interleave { run, rule: self.rule }))
    }

    fn report(&self, run: &Run, history: &History, output: &Output) -> Result<Exit> {
        conclude(&compare::of_interleaved(run, history, self.rule)?, self.strict, output)
    }
}

pub fn conclude(comparisons: &Comparisons, strict: bool, output: &Output) -> Result<Exit> {
    output.write(&ComparisonReport { comparisons, strict })?;
    let any = |verdict| comparisons.count(verdict) > 0;
    Ok(if any(Verdict::Failed) || any(Verdict::Missing) {
        Exit::Failed
    } else if comparisons.rows.iter().all(|row| row.judgement.is_none()) {
        tracing::error!("no problem was measured on both sides");
        Exit::Unusable
    } else if any(Verdict::Slower) || strict && any(Verdict::Inconclusive) {
        Exit::Regression
    } else {
        Exit::Success
    })
}
