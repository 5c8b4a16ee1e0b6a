//! `--against`: interleave two builds and judge.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::setup;
use crate::clients::{Build, Library};
use crate::compare::Policy;
use crate::goals::gate::Gate;
use crate::stats::Rule;

/// The options that give a baseline, and so make a gate.
pub const BASELINES: [&str; 3] = ["against", "against-env", "against-library"];

#[derive(Clone, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Comparing")]
pub struct Args {
    /// Compare with this baseline build, running the two in turn; it takes what --build-dir takes
    #[arg(long, value_name = "DIR")]
    pub against: Vec<PathBuf>,
    /// Compare with a baseline that has this environment variable; it then gets those of perfctl.toml, and none of --env
    #[arg(long, value_name = "K=V", value_parser = setup::variable)]
    pub against_env: Vec<(String, String)>,
    /// Compare with a baseline that runs the matmul problems on this library
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = setup::library())]
    pub against_library: Option<Library>,
    /// Leave out the problems that are shown to run the same code in both builds
    #[arg(long)]
    changed_only: bool,
    #[command(flatten)]
    pub thresholds: Thresholds,
    #[command(flatten)]
    policy: PolicyFile,
}

#[derive(Clone, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Comparing")]
pub struct PolicyFile {
    /// A TOML file of accepted slowdowns, time differences to ignore, and expected failures
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl PolicyFile {
    pub fn read(&self) -> Result<Option<Policy>> {
        self.policy.as_deref().map(Policy::read).transpose()
    }
}

#[derive(Clone, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Comparing")]
pub struct Thresholds {
    /// The smallest change that is called slower or faster
    #[arg(long, value_name = "PERCENT", default_value = "1%", value_parser = share)]
    pub min_change: f64,
    /// Call a problem `same` only if its change is shown to be smaller than this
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
    /// `usual` with these thresholds.
    pub fn applied_to(&self, usual: Rule) -> Rule {
        // Otherwise a change could be too large to be the same and too small to be called.
        let tolerance = self.tolerance.max(self.min_change);
        Rule { min_change: self.min_change, tolerance, ..usual }
    }

    /// `cap` is the most launches a side.
    pub fn gate(&self, cap: Option<u32>) -> Result<Gate> {
        let mut rule = self.applied_to(Rule::for_gate());
        rule.max_launches = cap.map_or(rule.max_launches, |cap| cap as usize);
        ensure!(
            rule.max_launches > 1,
            "a comparison needs several launches of each build; give --launches 3 or more, or leave it out"
        );
        Ok(Gate::new(rule, self.fail_inconclusive))
    }
}

impl Args {
    /// The baseline differs from `new` only in what was asked.
    pub fn baseline(&self, new: &Build) -> Result<Option<Build>> {
        let mut base = new.clone();
        if !self.against.is_empty() {
            base = Build { env: base.env, ..setup::build_in(&self.against)? };
        }
        if !self.against_env.is_empty() {
            base.env = setup::last_values(&self.against_env);
            for (name, _) in &new.env {
                if base.env.iter().all(|(own, _)| own != name) {
                    tracing::info!("the baseline runs without {name}, which only --env sets");
                }
            }
        }
        base.library = self.against_library.or(new.library);
        let is_gate = !self.against.is_empty()
            || !self.against_env.is_empty()
            || self.against_library.is_some();
        ensure!(is_gate || !self.changed_only, "--changed-only needs a baseline; give --against");
        Ok(is_gate.then_some(base))
    }

    pub fn goal(&self, cap: Option<u32>) -> Result<Gate> {
        let mut gate = self.thresholds.gate(cap)?;
        gate.policy = self.policy.read()?.unwrap_or_default();
        gate.changed_only = self.changed_only;
        Ok(gate)
    }
}
