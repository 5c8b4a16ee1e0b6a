//! Reads and sets a GPU's performance level and clock through amd-smi or rocm-smi.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{Gpu, rocm_tool};
use crate::problem::field::choice;
use crate::process::{End, Process};
use crate::text::excerpt;

choice!(Level {
    Auto "auto",
    Low "low",
    High "high",
    Manual "manual",
    Standard "stable_std" | "profile_standard",
    Peak "stable_peak" | "profile_peak",
    LeastMemory "stable_min_mclk" | "profile_min_mclk",
    LeastCore "stable_min_sclk" | "profile_min_sclk",
    Determinism "determinism" | "perf_determinism",
});

/// One of the tools, aimed at one card.
pub struct Smi {
    program: PathBuf,
    is_amd_smi: bool,
    /// The tool's own number for the card, which need not be HIP's.
    index: String,
}

impl Smi {
    pub fn for_gpu(gpu: &Gpu, amd_smi: Option<&Path>, rocm_smi: Option<&Path>) -> Result<Self> {
        let (program, is_amd_smi) = if let Some(named) = amd_smi {
            (named.to_owned(), true)
        } else if let Some(named) = rocm_smi {
            (named.to_owned(), false)
        } else if let Some(found) = rocm_tool("amd-smi") {
            (found, true)
        } else {
            let found = rocm_tool("rocm-smi");
            (found.context("neither amd-smi nor rocm-smi was found; install one")?, false)
        };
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
        let process = if self.is_amd_smi {
            process.args([amd_smi[0], "-g", &self.index]).args(&amd_smi[1..])
        } else {
            process.args(["-d", &self.index]).args(rocm_smi)
        };
        let finished = process.run()?;
        ensure!(
            finished.end == End::Exited(0),
            "`{}` {}",
            process.shell_line(),
            finished.complaint()
        );
        // rocm-smi explains a refusal on stderr, and exits with 0.
        Ok(format!("{}\n{}", finished.stdout, finished.stderr))
    }

    pub fn level(&self) -> Result<Level> {
        let said = self.ask(&["metric", "--perf-level"], &["--showperflevel"])?.to_lowercase();
        for line in said.lines() {
            if let Some((_, value)) = line.rsplit_once(':')
                && let Ok(level) = value.trim().trim_start_matches("amdsmi_dev_perf_level_").parse()
            {
                return Ok(level);
            }
        }
        bail!("{} shows no performance level", self.program.display())
    }

    pub fn set_level(&self, level: Level) -> Result<()> {
        let said = self.ask(
            &["set", "--perf-level", &level.word().to_uppercase()],
            &["--setperflevel", level.word()],
        )?;
        self.ensure_level(level, &said)
    }

    pub fn set_determinism(&self, mhz: u32) -> Result<()> {
        let mhz = mhz.to_string();
        let said =
            self.ask(&["set", "--perf-determinism", &mhz], &["--setperfdeterminism", &mhz])?;
        ensure_confirmed(&said)?;
        self.ensure_level(Level::Determinism, &said)
    }

    /// Sets the level `manual`, with `mhz` as both limits of the shader clock.
    pub fn set_limits(&self, mhz: u32) -> Result<()> {
        // rocm-smi asks its user to accept a warning about the warranty, which perfctl cannot do for them.
        ensure!(self.is_amd_smi, "this needs amd-smi");
        self.set_level(Level::Manual)?;
        for limit in ["max", "min"] {
            ensure_confirmed(
                &self.ask(&["set", "--clk-limit", "sclk", limit, &mhz.to_string()], &[])?,
            )?;
        }
        Ok(())
    }

    /// Both tools can exit with 0 when they are refused, so the level is read back.
    fn ensure_level(&self, wanted: Level, said: &str) -> Result<()> {
        let now = self.level()?;
        ensure!(now == wanted, "the level stayed {now}: {}", refusal_in(said));
        Ok(())
    }
}

/// A refused clock leaves the level set and the exit code 0, so only the tool's words tell.
fn ensure_confirmed(said: &str) -> Result<()> {
    let is_confirmed = said.contains("Successfully") || said.contains("already set");
    ensure!(is_confirmed, "the clock was not accepted: {}", refusal_in(said));
    Ok(())
}

/// What a tool printed, without its banners and its list of levels.
fn refusal_in(said: &str) -> String {
    let mut words = Vec::new();
    for line in said.lines().filter(|line| {
        !line.starts_with('=') && !line.contains("AUTO,") && !line.ends_with("Options:")
    }) {
        words.extend(line.split_whitespace());
    }
    excerpt(&words.join(" "), 300)
}

/// Each card's address without its function, and the first index that the listing gives it.
fn cards_in(listing: &str) -> Vec<(String, String)> {
    let mut index = "";
    let mut cards: Vec<(String, String)> = Vec::new();
    for line in listing.lines() {
        if line.starts_with("gpu") {
            let mut numbers = line.split(|c: char| !c.is_ascii_digit());
            index = numbers.find(|digits| !digits.is_empty()).unwrap_or(index);
        }
        let last_word = line.split_whitespace().last().unwrap_or_default();
        if let Some((card, _function)) = last_word.split_once('.')
            && card.matches(':').count() == 2
            && cards.iter().all(|(known, _)| known != card)
        {
            cards.push((card.to_owned(), index.to_owned()));
        }
    }
    cards
}
