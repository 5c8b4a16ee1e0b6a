//! What a run is for. It is stored with the run, so `resume` and `show` work on every kind.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::output::Output;
use super::{Exit, gate, measure, profile, tune};
use crate::engine::Strategy;
use crate::store::{History, Run};

pub trait Goal {
    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>>;

    /// Writes the files that the run was started for. Called once launching has ended, and again by `resume`.
    fn deliver(&self, _run: &Run, _history: &History) -> Result<()> {
        Ok(())
    }

    /// Prints what the run has found so far, and changes nothing.
    fn report(&self, run: &Run, history: &History, output: &Output) -> Result<Exit>;
}

macro_rules! goals {
    ($($variant:ident($type:ty),)*) => {
        #[derive(Serialize, Deserialize)]
        #[serde(tag = "name", rename_all = "kebab-case")]
        pub enum AnyGoal {
            $($variant($type),)*
        }

        impl std::ops::Deref for AnyGoal {
            type Target = dyn Goal;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$variant(goal) => goal,)*
                }
            }
        }
    };
}

goals! {
    Measure(measure::Measure),
    Gate(gate::Gate),
    TuneRun(tune::run::TuneRun),
    TuneHipblaslt(tune::hipblaslt::TuneHipblaslt),
    TuneSearch(tune::search::TuneSearch),
    ProfileBuild(profile::build::ProfileBuild),
    ProfileKernel(crate::goals::profile_kernel::ProfileKernel),
}

impl AnyGoal {
    pub fn of(run: &Run) -> Result<Self> {
        Self::deserialize(&run.manifest.goal).with_context(|| {
            format!("cannot tell what {} is for; upgrade perfctl", run.dir.display())
        })
    }
}
