//! Pins a GPU's clocks for a run and puts them back.
//!
//! The earlier level is noted beside the GPU's lock before anything changes, so whoever takes that
//! lock next can restore what a killed perfctl left.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::smi::{Level, Smi};
use super::{Gpu, lock};
use crate::problem::Generation;

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[group(skip)]
#[serde(default)]
pub struct ClockOptions {
    /// Hold the GPUs in use at their highest clocks, and restore them afterwards; needs root
    #[arg(long, alias = "pin_clocks")]
    pub pin_clocks: bool,
    /// With --pin-clocks, cap the clock here instead, which also avoids throttling
    #[arg(long, value_name = "MHZ", requires = "pin_clocks", hide_short_help = true)]
    pub clock_mhz: Option<u32>,
    /// Pin clocks with this rocm-smi [default: amd-smi, else rocm-smi]
    #[arg(long, alias = "rocm_smi", value_name = "PATH", hide_short_help = true)]
    pub rocm_smi: Option<PathBuf>,
    /// Pin clocks with this amd-smi
    #[arg(long, alias = "amd_smi", value_name = "PATH", hide_short_help = true)]
    pub amd_smi: Option<PathBuf>,
}

impl ClockOptions {
    fn smi_for(&self, gpu: &Gpu) -> Result<Smi> {
        Smi::for_gpu(gpu, self.amd_smi.as_deref(), self.rocm_smi.as_deref())
    }
}

/// A way to hold the clocks. No card accepts them all. By AMD's documents, `High` is for MI200 and
/// Radeon, `Determinism` for MI200 and some MI300, and `Limits` for MI200, MI300 and MI350.
#[derive(Clone, Copy)]
enum Method {
    High,
    Determinism { mhz: u32 },
    Limits { mhz: u32 },
}

impl std::fmt::Display for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::High => write!(f, "the level high"),
            Self::Determinism { mhz } => write!(f, "performance determinism at {mhz} MHz"),
            Self::Limits { mhz } => write!(f, "the level manual and a soft limit of {mhz} MHz"),
        }
    }
}

/// The methods to try, the firmest first.
fn methods_for(gpu: &Gpu, clock_mhz: Option<u32>) -> Vec<Method> {
    let mut methods = Vec::new();
    if clock_mhz.is_none() {
        methods.push(Method::High);
    }
    if let Some(mhz) = clock_mhz.or_else(|| gpu.highest_clock_mhz()) {
        methods.push(Method::Determinism { mhz });
        // A Radeon would keep its limits after the level is put back.
        if matches!(
            gpu.arch.generation(),
            Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4
        ) {
            methods.push(Method::Limits { mhz });
        }
    }
    methods
}

/// Restores the earlier level when dropped.
pub struct Pinned {
    smi: Smi,
    earlier: Level,
    note: File,
    gpu: u16,
}

/// Called with the GPU's lock held, before its first launch.
pub fn prepare(gpu: &Gpu, options: &ClockOptions) -> Result<Option<Pinned>> {
    // The partitions of one card share its clocks, and only the first may take them for its own.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let note = lock::shared_dir()?.join(format!("{}.clocks", gpu.identity));
    if let Err(error) = undo_abandoned_pin(gpu, options, &note) {
        tracing::warn!("GPU {} stays pinned: {error:#}", gpu.index);
    }
    if !options.pin_clocks {
        return Ok(None);
    }
    pin(gpu, options, &note).with_context(|| format!("cannot pin the clocks of GPU {}", gpu.index))
}

fn undo_abandoned_pin(gpu: &Gpu, options: &ClockOptions, note: &Path) -> Result<()> {
    let Ok(earlier) = crate::text::read(note).unwrap_or_default().parse() else {
        return Ok(());
    };
    tracing::warn!(
        "an earlier perfctl left GPU {} pinned; restoring the level {earlier}",
        gpu.index
    );
    let smi = options.smi_for(gpu)?;
    drop(Pinned { smi, earlier, note: lock::open_shared(note)?, gpu: gpu.index });
    Ok(())
}

fn pin(gpu: &Gpu, options: &ClockOptions, note: &Path) -> Result<Option<Pinned>> {
    let smi = options.smi_for(gpu)?;
    let earlier = smi.level()?;
    // Clocks that were chosen by hand cannot be read, and rocm-smi cannot set the stable levels,
    // so neither could be put back.
    let may_change = match earlier {
        Level::Auto | Level::Low => true,
        Level::High => options.clock_mhz.is_some(),
        _ => false,
    };
    if !may_change {
        let unused =
            if options.clock_mhz.is_some() { ", without applying --clock-mhz" } else { "" };
        tracing::warn!(
            "GPU {} is already pinned, at the level {earlier}; leaving it so{unused}",
            gpu.index
        );
        return Ok(None);
    }
    let pinned = Pinned { smi, earlier, note: lock::open_shared(note)?, gpu: gpu.index };
    pinned.note.write_all_at(format!("{earlier:<20}").as_bytes(), 0)?;
    let mut refusals = Vec::new();
    for method in methods_for(gpu, options.clock_mhz) {
        let Err(error) = pinned.apply(method) else {
            tracing::info!("pinned GPU {} with {method}", gpu.index);
            return Ok(Some(pinned));
        };
        let refusal = format!("{error:#}");
        if asks_for_root(&refusal) {
            bail!("{refusal}; run as root, or leave out --pin-clocks");
        }
        refusals.push(format!("{method} ({refusal})"));
        pinned.restore()?;
    }
    let advice = match options.clock_mhz {
        Some(_) => "choose another --clock-mhz, or leave it out",
        None => "try --clock-mhz, or leave out --pin-clocks",
    };
    bail!("it refused {}; {advice}", refusals.join(", and "))
}

fn asks_for_root(refusal: &str) -> bool {
    let refusal = refusal.to_lowercase();
    ["permission", "elevation", "sudo"].iter().any(|word| refusal.contains(word))
}

impl Pinned {
    fn apply(&self, method: Method) -> Result<()> {
        match method {
            Method::High => self.smi.set_level(Level::High),
            Method::Determinism { mhz } => self.smi.set_determinism(mhz),
            Method::Limits { mhz } => self.smi.set_limits(mhz),
        }
    }

    fn restore(&self) -> Result<()> {
        let now = self.smi.level().ok();
        if now == Some(self.earlier) {
            return Ok(());
        }
        // Only `auto` gives the clock its whole range back.
        if matches!(now, Some(Level::Manual | Level::Determinism)) && self.earlier != Level::Auto {
            self.smi.set_level(Level::Auto)?;
        }
        self.smi.set_level(self.earlier)
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        match self.restore() {
            Ok(()) => drop(self.note.set_len(0)),
            Err(error) => tracing::error!(
                "cannot put GPU {} back to the level {}: {error:#}",
                self.gpu,
                self.earlier
            ),
        }
    }
}
