use anyhow::{Result, bail};

use crate::cli::Exit;

/// Find the best point of a sweep
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Exit> {
    bail!("this build does not have this command")
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct TuneSearch {}

impl crate::cli::goal::Goal for TuneSearch {
    fn strategy<'a>(
        &'a self,
        _run: &'a crate::store::Run,
    ) -> Result<Box<dyn crate::runner::Strategy + 'a>> {
        bail!("this build does not have this command")
    }

    fn report(
        &self,
        _run: &crate::store::Run,
        _history: &crate::store::History,
        _output: &crate::cli::output::Output,
    ) -> Result<Exit> {
        bail!("this build does not have this command")
    }
}
