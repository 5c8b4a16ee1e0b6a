//! The installed profiler: finding it, its version, and the options that this version takes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::kernels;
use crate::files::{self, Old};
use crate::machine::rocm_tool;
use crate::process::Process;

/// rocprof-compute of ROCm 7.14, whose `profile` has `--output-directory` and no longer `-p`.
const WITHOUT_PATH_OPTION: Version = Version([3, 7, 0]);
/// rocprof-compute of ROCm 10.0, which refuses a used folder, as a retry's is, without `--overwrite`.
const WITH_OVERWRITE: Version = Version([3, 8, 0]);
const ANALYSIS_TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tool {
    Rocprofv3,
    RocprofCompute,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Rocprofv3 => "rocprofv3",
            Self::RocprofCompute => "rocprof-compute",
        }
    }

    fn package(self) -> &'static str {
        match self {
            Self::Rocprofv3 => "rocprofiler-sdk (ROCm 6.2 or later)",
            Self::RocprofCompute => "rocprofiler-compute (omniperf before ROCm 6.3)",
        }
    }

    fn locate(self) -> Option<PathBuf> {
        match self {
            Self::Rocprofv3 => rocm_tool(self.name()),
            Self::RocprofCompute => rocm_tool(self.name()).or_else(|| rocm_tool("omniperf")),
        }
    }
}

/// The profiler's own version, which is not ROCm's.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Version([u32; 3]);

impl Version {
    /// From `rocprofiler-compute version: 3.4.0 (release)`, or rocprofv3's `version: 1.0.0`.
    fn find_in(text: &str) -> Option<Self> {
        let pattern = regex_lite::Regex::new(r"\bversion: (\d+)\.(\d+)\.(\d+)").ok()?;
        let (_, [major, minor, patch]) = pattern.captures(text)?.extract();
        Some(Self([major.parse().ok()?, minor.parse().ok()?, patch.parse().ok()?]))
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Profiler {
    #[serde(rename = "profiler")]
    pub tool: Tool,
    program: PathBuf,
    /// Early versions of rocprofv3 do not tell it, and perfctl 0.1.0 did not ask.
    pub version: Option<Version>,
}

impl Profiler {
    /// A plan that is only printed may name a profiler that is not installed.
    pub fn find(tool: Tool, dry_run: bool) -> Result<Self> {
        let Some(program) = tool.locate() else {
            if dry_run {
                return Ok(Self { tool, program: tool.name().into(), version: None });
            }
            bail!(
                "{} was not found; install the package {}, or set ROCM_PATH",
                tool.name(),
                tool.package()
            );
        };
        let answer = Process::new(&program).args(["--version"]).run()?;
        let version = Version::find_in(&answer.stdout).or_else(|| Version::find_in(&answer.stderr));
        if version.is_none() && tool == Tool::RocprofCompute {
            bail!(
                "cannot tell which options {0} takes: asked for its version, it {1}; \
                 make `{0} --version` work, which may need the packages in its requirements.txt",
                program.display(),
                answer.complaint()
            );
        }
        Ok(Self { tool, program, version })
    }

    /// The rocprofv3 of ROCm 6.2 takes counters only from a file. It is among those that tell no version.
    pub fn ensure_takes_counters(&self) -> Result<()> {
        if self.tool == Tool::Rocprofv3 && self.version.is_none() && self.program.is_file() {
            let help = Process::new(&self.program).args(["--help"]).run()?.stdout;
            ensure!(
                help.contains("--pmc") || !help.contains("--kernel-trace"),
                "{} has no --pmc; use a newer ROCm's, or leave out --counters and --l2",
                self.program.display()
            );
        }
        Ok(())
    }

    fn is_at_least(&self, version: Version) -> bool {
        self.version.is_some_and(|own| own >= version)
    }

    /// The words that go before the client's, for a profile that is saved in `dir`.
    pub fn command(&self, dir: &Path, counters: &[String]) -> Vec<OsString> {
        let mut options = Vec::new();
        match self.tool {
            Tool::Rocprofv3 => {
                options.extend(["--kernel-trace", "--stats", "--output-format", "csv"]);
                options.extend(["-o", "profile", "-d"]);
            }
            Tool::RocprofCompute => {
                // The roofline benchmark measures the GPU, and would do so again for each problem.
                options.extend(["profile", "--no-roof"]);
                if self.is_at_least(WITH_OVERWRITE) {
                    options.push("--overwrite");
                }
                if self.is_at_least(WITHOUT_PATH_OPTION) {
                    options.push("--output-directory");
                } else {
                    options.extend(["-n", "profile", "-p"]);
                }
            }
        }
        let mut words = vec![OsString::from(&self.program)];
        words.extend(options.into_iter().map(OsString::from));
        words.push(dir.into());
        if !counters.is_empty() {
            words.push("--pmc".into());
            words.extend(counters.iter().map(OsString::from));
        }
        words.push("--".into());
        words
    }

    /// Saves what rocprof-compute's `analyze` prints. Its options for a file change between versions.
    pub fn write_analysis(&self, dir: &Path) -> Result<()> {
        let Some(table) = kernels::compute_table_in(dir) else {
            return Ok(());
        };
        let workload = table.parent().unwrap_or(dir);
        let analyze = Process::new(&self.program).args(["analyze", "-p"]).args([workload]);
        let analysis = analyze.timeout(ANALYSIS_TIMEOUT).stdout()?;
        files::save(&dir.join("analysis.txt"), Old::Generated, (analysis + "\n").as_bytes())
    }
}
