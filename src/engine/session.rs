//! One process's work on a run, new or resumed.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::dispatch::{Ledger, Site, dispatch};
use super::processes::Processes;
use super::{Budget, Next, Stop, Strategy, builds, slurm};
use crate::machine::lock::Lock;
use crate::machine::{Gpu, Survey};
use crate::process::signals;
use crate::store::{Journal, Recorded, Run};

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// The run was just made, so its builds and GPUs are known to be there.
    New,
    Resumed,
    /// Resumed, and what failed is made again. Retired GPUs are tried again too.
    RetryingFailed,
}

pub struct Session<'a> {
    run: &'a Run,
    pub recorded: Recorded,
    /// Opened with the first thing to write.
    journal: Option<Journal>,
    _ownership: Option<Lock>,
}

impl<'a> Session<'a> {
    /// Makes this process the only one that drives the run.
    pub fn open(run: &'a Run) -> Result<Self> {
        let ownership = Some(run.own()?);
        Ok(Self { run, recorded: Recorded::load(run)?, journal: None, _ownership: ownership })
    }

    /// For a Slurm task, which adds to a run that another process drives.
    pub fn join(run: &'a Run) -> Result<Self> {
        Ok(Self { run, recorded: Recorded::load(run)?, journal: None, _ownership: None })
    }

    /// Makes the launches that are missing, here or through Slurm.
    pub fn launch(
        &mut self,
        strategy: &mut dyn Strategy,
        start: Start,
        budget: &Budget,
    ) -> Result<Stop> {
        let run = self.run;
        let jobs = Vec::from_iter(0..run.manifest.plan.jobs.len());
        let mut gpus = run.manifest.gpus.clone();
        if start != Start::New {
            let mut retries = Vec::new();
            for job in &jobs {
                if start == Start::RetryingFailed
                    && let Some(keep) = strategy.first_to_retry(&self.recorded.of(*job)?)
                {
                    retries.push((*job, keep));
                }
            }
            let is_finished =
                self.recorded.is_concluded() || self.unfinished(&jobs, strategy)?.is_empty();
            if retries.is_empty() && is_finished {
                tracing::info!("{} is already complete", run.shown().display());
                return Ok(Stop::Finished);
            }
            run.manifest.ensure_secrets_are_known()?;
            run.manifest.builds().try_for_each(builds::ensure_unchanged)?;
            gpus = same_gpus(run)?;
            run.withdraw_conclusion()?;
            self.recorded.concluded = None;
            if start == Start::RetryingFailed && self.recorded.has_retired_gpus() {
                self.recorded.reinstate_gpus(opened(&mut self.journal, run)?)?;
            }
            for gpu in gpus.iter().filter(|gpu| self.recorded.is_retired(gpu, None)) {
                tracing::warn!("GPU {} stays retired; --retry-failed tries it again", gpu.index);
            }
            for (job, keep) in retries {
                self.recorded.rewind(opened(&mut self.journal, run)?, job, keep)?;
            }
        }
        let stop = match &run.manifest.options.slurm {
            Some(options) => {
                let options = slurm::SlurmOptions::deserialize(options)?;
                slurm::execute(run, &options, &mut self.recorded, strategy, budget)
            }
            None => self.launch_here(&jobs, &gpus, None, strategy, budget),
        };
        stop.with_context(|| {
            let resume = run.resume_command();
            format!("the run stopped, with every finished launch saved; `{resume}` continues it")
        })
    }

    /// Works on these jobs with this machine's clients. `host` is recorded with each launch.
    pub fn launch_here(
        &mut self,
        jobs: &[usize],
        gpus: &[Gpu],
        host: Option<Arc<str>>,
        strategy: &mut dyn Strategy,
        budget: &Budget,
    ) -> Result<Stop> {
        signals::catch();
        let site = Site { executor: &Processes::new(self.run, budget), gpus, host: host.as_ref() };
        self.launch_at(site, jobs, strategy, budget)
    }

    pub(super) fn launch_at(
        &mut self,
        site: Site,
        jobs: &[usize],
        strategy: &mut dyn Strategy,
        budget: &Budget,
    ) -> Result<Stop> {
        // What a strategy sees in the whole run can give finished jobs more to do.
        loop {
            let unfinished = self.unfinished(jobs, strategy)?;
            if unfinished.is_empty() {
                return Ok(Stop::Finished);
            }
            let mut gpus = site.gpus.to_vec();
            gpus.retain(|gpu| !self.recorded.is_retired(gpu, site.host));
            if gpus.is_empty() && !site.gpus.is_empty() {
                return Ok(Stop::NoGpuLeft);
            }
            let site = Site { gpus: &gpus, ..site };
            let journal = opened(&mut self.journal, self.run)?;
            let ledger = Ledger { recorded: &mut self.recorded, journal, budget };
            match dispatch(self.run, &unfinished, site, strategy, ledger)? {
                Stop::Finished => {}
                stop => return Ok(stop),
            }
        }
    }

    /// It also stores the decisions that an interruption kept from being written.
    fn unfinished(&mut self, jobs: &[usize], strategy: &mut dyn Strategy) -> Result<Vec<usize>> {
        strategy.review(&self.recorded)?;
        let mut left = Vec::new();
        for &job in jobs {
            if self.recorded.is_decided(job) {
                continue;
            }
            match strategy.next(job, &self.recorded.of(job)?) {
                Next::Launch(_) => left.push(job),
                Next::Decided(decision) => {
                    self.recorded.decide(opened(&mut self.journal, self.run)?, job, decision)?;
                }
                Next::Finished => {}
            }
        }
        Ok(left)
    }
}

fn opened<'j>(journal: &'j mut Option<Journal>, run: &Run) -> Result<&'j mut Journal> {
    match journal {
        Some(journal) => Ok(journal),
        None => Ok(journal.insert(Journal::start(run)?)),
    }
}

/// Today's GPUs, which must be of the model that the run began on.
fn same_gpus(run: &Run) -> Result<Vec<Gpu>> {
    let Some(earlier) = run.manifest.gpus.first() else {
        return Ok(Vec::new());
    };
    let gpus = Survey::of_maker(earlier.arch.is_nvidia())
        .choose(run.manifest.options.devices.as_ref(), Some(&earlier.arch))?;
    ensure!(
        gpus[0].is_same_model(earlier),
        "the run began on {} and this GPU is {}; resume it on the same model, or start a new run",
        earlier.model(),
        gpus[0].model()
    );
    Ok(gpus)
}
