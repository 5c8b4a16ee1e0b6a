//! Opens a stored run, whatever it was for.

use std::path::Path;

use anyhow::{Result, bail};

use super::bisect::Bisect;
use super::gate::Gate;
use super::measure::Measure;
use super::profile_build::ProfileBuild;
use super::profile_kernel::ProfileKernel;
use super::scan::Scan;
use crate::drive::{Goal, GoalRun};
use crate::store::{Recorded, Results, ResultsReader, Run};
use crate::tune::hipblaslt::TuneHipblaslt;
use crate::tune::rocblas::TuneRocblas;
use crate::tune::search::TuneSearch;
use crate::tune::tensile::prove::TuneProve;
use crate::tune::tensile::run::TuneRun;

pub fn open(dir: &Path) -> Result<GoalRun> {
    let run = Run::open(dir)?;
    match run.manifest.goal["name"].as_str().unwrap_or_default() {
        name if name == Measure::name() => GoalRun::of::<Measure>(run),
        name if name == Gate::name() => GoalRun::of::<Gate>(run),
        name if name == Scan::name() => GoalRun::of::<Scan>(run),
        name if name == Bisect::name() => GoalRun::of::<Bisect>(run),
        name if name == TuneRun::name() => GoalRun::of::<TuneRun>(run),
        name if name == TuneProve::name() => GoalRun::of::<TuneProve>(run),
        name if name == TuneHipblaslt::name() => GoalRun::of::<TuneHipblaslt>(run),
        name if name == TuneRocblas::name() => GoalRun::of::<TuneRocblas>(run),
        name if name == TuneSearch::name() => GoalRun::of::<TuneSearch>(run),
        name if name == ProfileBuild::name() => GoalRun::of::<ProfileBuild>(run),
        name if name == ProfileKernel::name() => GoalRun::of::<ProfileKernel>(run),
        _ => bail!("cannot tell what {} is for; upgrade perfctl", run.dir.display()),
    }
}

/// The timings in a run of any tool. For perfctl's own, it also knows how much is left to do.
pub fn read_results(reader: &ResultsReader, path: &Path) -> Result<Results> {
    if !Run::is_at(path) {
        return reader.read(path).map_err(|error| crate::report::blame_report(path, error));
    }
    let opened = open(path)?;
    let recorded = Recorded::load(&opened.run)?;
    let unfinished = opened.unfinished(&recorded)?;
    Ok(Results { unfinished, ..Results::of_run(&opened.run, &recorded)? })
}
