//! Pins a GPU's clocks for a run and puts them back.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::Gpu;

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[group(skip)]
#[serde(default)]
pub struct Options {
    /// Pin the clocks of the GPUs in use, and restore them afterwards
    #[arg(long, alias = "pin_clocks")]
    pub pin_clocks: bool,
}

/// Restores the earlier state when dropped.
pub struct Pinned;

/// Called with the GPU's lock held, before its first launch.
pub fn prepare(_gpu: &Gpu, options: &Options) -> Result<Option<Pinned>> {
    if options.pin_clocks {
        bail!("this build cannot pin clocks");
    }
    Ok(None)
}
