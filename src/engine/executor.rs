//! What the dispatcher needs of a machine. Tests and simulations put their own in its place.

use std::any::Any;

use anyhow::Result;

use super::Launch;
use crate::machine::Gpu;
use crate::store::Record;

pub enum Claim {
    /// The GPU is this run's until the value is dropped.
    Taken(Box<dyn Any>),
    /// Says who has it.
    Held(String),
}

pub enum Delivery {
    Made(Box<Record>),
    /// The last record of this job no longer counts, because of how its process ended.
    Withdrawn {
        job: usize,
    },
    /// A launch of this job ran through the time budget's whole grace, and was stopped.
    Overran {
        job: usize,
    },
}

pub trait Executor: Sync {
    fn claim(&self, gpu: &Gpu) -> Result<Claim>;

    /// Makes the launches in order, in one process if it can, and hands over each record as it
    /// comes. An interruption leaves the rest unmade. An error is perfctl's own, such as a full
    /// disk, and says nothing of any problem.
    fn run(
        &self,
        batch: &[Launch],
        gpu: Option<&Gpu>,
        deliver: &mut dyn FnMut(Delivery),
    ) -> Result<()>;
}
