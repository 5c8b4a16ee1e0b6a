//! What a user wants from a run. Each goal has its settings, its strategy and its conclusion.

pub mod bisect;
pub mod compare;
mod coverage;
pub mod doctor;
pub mod drive;
pub mod gate;
pub mod history;
pub mod measure;
pub mod pairs;
pub mod profile_build;
pub mod profile_kernel;
pub mod replay;
pub mod runs;
pub mod stored;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::engine::{Budget, Strategy};
use crate::report::Document;
use crate::store::{History, Manifest, Run};
use crate::tune;

/// A goal is stored with its run, so `resume` and `show` work on every kind.
pub trait Goal {
    /// Settles whatever depends on the builds and the plan, before the run is made.
    fn prepare(&mut self, _manifest: &Manifest, _budget: Budget) -> Result<()> {
        Ok(())
    }

    /// What the user should know before the first launch.
    fn forecast(&self, _run: &Run, _budget: Budget) -> Vec<String> {
        Vec::new()
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>>;

    /// Refuses a run that `resume` cannot finish.
    fn ensure_resumable(&self, _run: &Run) -> Result<()> {
        Ok(())
    }

    /// Writes the files that the run was started for. It is called each time launching ends, until
    /// the run has a conclusion.
    fn deliver(&self, _run: &Run, _history: &History) -> Result<()> {
        Ok(())
    }

    /// For a finished run: writes again those of its files that are gone. It leaves the others,
    /// which a person or a later run may have changed.
    fn restore(&self, _run: &Run, _history: &History) -> Result<()> {
        Ok(())
    }

    /// The run that follows this one, which has finished. It is made, or else opened again.
    fn sequel(&self, _run: &Run, _history: &History) -> Result<Option<drive::Sequel>> {
        Ok(None)
    }

    /// What the run has found so far. It changes nothing.
    fn document<'a>(&'a self, run: &'a Run, history: &'a History)
    -> Result<Box<dyn Document + 'a>>;
}

macro_rules! goals {
    ($($variant:ident($type:ty),)*) => {
        #[derive(Serialize, Deserialize)]
        #[serde(tag = "name", rename_all = "kebab-case")]
        #[allow(clippy::large_enum_variant, reason = "a run has only one")]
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

        impl std::ops::DerefMut for AnyGoal {
            fn deref_mut(&mut self) -> &mut Self::Target {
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
    Bisect(bisect::Bisect),
    TuneRun(tune::tensile::run::TuneRun),
    TuneProve(tune::tensile::prove::TuneProve),
    TuneHipblaslt(tune::hipblaslt::TuneHipblaslt),
    TuneRocblas(tune::rocblas::TuneRocblas),
    TuneSearch(tune::search::TuneSearch),
    ProfileBuild(profile_build::ProfileBuild),
    ProfileKernel(profile_kernel::ProfileKernel),
}

impl AnyGoal {
    pub fn of(run: &Run) -> Result<Self> {
        Self::deserialize(&run.manifest.goal).with_context(|| {
            format!("cannot tell what {} is for; upgrade perfctl", run.dir.display())
        })
    }
}
