//! Pins a GPU's clocks for a run and puts them back.
//!
//! The earlier level is noted beside the GPU's lock before anything changes, so whoever takes that
//! lock next can restore what a killed perfctl left.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::smi::{Level, Smi};
use super::{Gpu, lock};

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[group(skip)]
#[serde(default)]
pub struct Options {
    /// Hold the GPUs in use at their highest clocks, and restore them afterwards; needs root
    #[arg(long, alias = "pin_clocks")]
    pub pin_clocks: bool,
    /// With --pin-clocks, cap the clock here instead, which also avoids throttling
    #[arg(long, value_name = "MHZ", requires = "pin_clocks", hide_short_help = true)]
    pub clock_mhz: Option<u32>,
    /// Pin clocks with this rocm-smi [default: amd-smi, else rocm-smi]
    #[arg(long, alias = "rocm_smi", value_name = "PATH", hide_short_help = true)]
    pub rocm_smi: Option<PathBuf>,
}

/// Restores the earlier level when dropped.
pub struct Pinned {
    smi: Smi,
    earlier: Level,
    note: File,
    gpu: u16,
}

/// Called with the GPU's lock held, before its first launch.
pub fn prepare(gpu: &Gpu, options: &Options) -> Result<Option<Pinned>> {
    // The partitions of one card share its clocks, and only the first may take them for its own.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let path = lock::shared_dir()?.join(format!("{}.clocks", gpu.identity));
    let pinned = |earlier| {
        let smi = Smi::for_gpu(gpu, options.rocm_smi.as_deref())?;
        anyhow::Ok(Pinned { smi, earlier, note: lock::open_shared(&path)?, gpu: gpu.index })
    };
    if let Some(earlier) = crate::text::read(&path).ok().and_then(|text| text.parse().ok()) {
        tracing::warn!(
            "an earlier perfctl left GPU {} pinned; restoring the level {earlier}",
            gpu.index
        );
        if let Err(error) = pinned(earlier) {
            tracing::warn!("GPU {} stays pinned: {error:#}", gpu.index);
        }
    }
    if !options.pin_clocks {
        return Ok(None);
    }
    let pin = || {
        let smi = Smi::for_gpu(gpu, options.rocm_smi.as_deref())?;
        let (earlier, wanted) =
            (smi.level()?, if options.clock_mhz.is_some() { Level::Capped } else { Level::High });
        // Clocks that were chosen by hand cannot be read, and so could not be put back.
        if [wanted, Level::Manual, Level::Capped].contains(&earlier) {
            tracing::warn!(
                "GPU {} is already pinned, at the level {earlier}; leaving it so",
                gpu.index
            );
            return Ok(None);
        }
        let pinned = Pinned { smi, earlier, note: lock::open_shared(&path)?, gpu: gpu.index };
        pinned.note.write_all_at(format!("{earlier:<20}").as_bytes(), 0)?;
        pinned.smi.set(wanted, options.clock_mhz)?;
        anyhow::Ok(Some(pinned))
    };
    pin().with_context(|| {
        format!(
            "cannot pin the clocks of GPU {}; run as root, or leave out --pin-clocks",
            gpu.index
        )
    })
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let unchanged = self.smi.level().is_ok_and(|level| level == self.earlier);
        match if unchanged { Ok(()) } else { self.smi.set(self.earlier, None) } {
            Ok(()) => drop(self.note.set_len(0)),
            Err(error) => tracing::error!(
                "cannot put GPU {} back to the level {}: {error:#}",
                self.gpu,
                self.earlier
            ),
        }
    }
}
