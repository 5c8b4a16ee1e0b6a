//! Reads and sets a GPU's performance level through amd-smi or rocm-smi.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{Gpu, rocm_tool};
use crate::problem::field::choice;
use crate::process::Process;

choice!(Level {
    Auto "auto",
    Low "low",
    High "high",
    Manual "manual",
    Standard "stable_std" | "profile_standard",
    Peak "stable_peak" | "profile_peak",
    LeastMemory "stable_min_mclk" | "profile_min_mclk",
    LeastCore "stable_min_sclk" | "profile_min_sclk",
    Capped "determinism" | "perf_determinism",
});

/// One of the tools, aimed at one card.
pub struct Smi {
    program: PathBuf,
    is_amd_smi: bool,
    /// The tool's own number for the card, which need not be HIP's.
    index: String,
}

impl Smi {
    pub fn for_gpu(gpu: &Gpu, rocm_smi: Option<&Path>) -> Result<Self> {
        let amd_smi = rocm_tool("amd-smi").filter(|_| rocm_smi.is_none());
        let is_amd_smi = amd_smi.is_some();
        let program = amd_smi.or(rocm_smi.map(Path::to_owned)).or_else(|| rocm_tool("rocm-smi"));
        let program = program.context("neither amd-smi nor rocm-smi was found; install one")?;
        let address =
            gpu.pci_address().context("its PCI address is not known; install rocminfo")?;
        // The partitions of a card differ in the function, and the domain is not always known.
        let card = &address[if gpu.pci_domain.is_some() { 0 } else { 4 }..address.len() - 2];
        let listing = Process::new(&program)
            .args([if is_amd_smi { "list" } else { "--showbus" }])
            .detached()
            .stdout()?;
        let mut found = cards_in(&listing.to_lowercase());
        found.retain(|(bus, _)| bus.ends_with(card));
        let [(_, index)] = found.as_slice() else {
            bail!("{} lists {} cards at {address}", program.display(), found.len())
        };
        Ok(Self { index: index.clone(), program, is_amd_smi })
    }

    /// Detached, because clocks are put back after an interruption too.
    fn ask(&self, amd_smi: &[&str], rocm_smi: &[&str]) -> Result<String> {
        let process = Process::new(&self.program).detached();
        match self.is_amd_smi {
            true => process.args([amd_smi[0], "-g", &self.index]).args(&amd_smi[1..]).stdout(),
            false => process.args(["-d", &self.index]).args(rocm_smi).stdout(),
        }
    }

    pub fn level(&self) -> Result<Level> {
        let said = self.ask(&["metric", "--perf-level"], &["--showperflevel"])?.to_lowercase();
        let level = |line: &str| {
            line.rsplit_once(':')?
                .1
                .trim()
                .trim_start_matches("amdsmi_dev_perf_level_")
                .parse()
                .ok()
        };
        said.lines()
            .find_map(level)
            .with_context(|| format!("{} shows no performance level", self.program.display()))
    }

    /// `mhz` is the cap for `Level::Capped`. The level is read back, because rocm-smi exits with 0 when it is refused.
    pub fn set(&self, level: Level, mhz: Option<u32>) -> Result<()> {
        let said = match mhz.map(|mhz| mhz.to_string()) {
            Some(mhz) => {
                self.ask(&["set", "--perf-determinism", &mhz], &["--setperfdeterminism", &mhz])?
            }
            None => self.ask(
                &["set", "--perf-level", &level.word().to_uppercase()],
                &["--setperflevel", level.word()],
            )?,
        };
        let now = self.level()?;
        ensure!(
            now == level,
            "{} left the level at {now}: {}",
            self.program.display(),
            crate::text::excerpt(&said, 300)
        );
        Ok(())
    }
}

/// Each card's address without its function, and the first index that the listing gives it.
fn cards_in(listing: &str) -> Vec<(String, String)> {
    let (mut index, mut cards) = ("", Vec::new());
    for line in listing.lines() {
        let mut numbers =
            line.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
        index = numbers.next().filter(|_| line.starts_with("gpu")).unwrap_or(index);
        let address = line.split_whitespace().last().filter(|word| word.matches(':').count() == 2);
        cards.extend(
            address
                .and_then(|address| address.split_once('.'))
                .map(|(bus, _)| (bus.to_owned(), index.to_owned())),
        );
    }
    cards.dedup_by(|a, b| a.0 == b.0);
    cards
}
