//! The flags of rrperf and hipblaslt-perf that write files. Their other flags are aliases.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;

use crate::goals::measure::Exports;
use crate::problem::Sweep;
use crate::report::old_tools::hipblaslt_perf::{self, Workspace};
use crate::suite::Plan;

#[derive(Clone, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Flags of rrperf and hipblaslt-perf")]
pub struct Args {
    /// Write rrperf's <suite>.csv into the run directory
    #[arg(long = "dump_csv")]
    dump_csv: bool,
    /// Write hipblaslt-perf's CSV files under DIR [default with its other flags: hipBLASLt_benchmark]
    #[arg(short, long, value_name = "DIR", value_parser = workspace_folder)]
    workspace: Option<PathBuf>,
    /// The subfolder for hipblaslt-perf's CSV files
    #[arg(long)]
    tag: Option<String>,
    /// Write hipblaslt-perf's CSV files
    #[arg(long)]
    csv: bool,
    /// Also write the commit and the machine's specs beside the CSV files
    #[arg(long)]
    pts: bool,
    /// Run each client line of a script once, and write bench_output_csv/STEM.csv
    #[arg(long = "run_sh", value_name = "FILE")]
    pub run_sh: Option<String>,
    /// The name of the CSV file of --run_sh, without .csv [default: the script's name]
    #[arg(long, value_name = "STEM", requires = "run_sh")]
    csvfile: Option<String>,
    /// Make `all` mean the problem files in DIR
    #[arg(long = "problems_dir", value_name = "DIR")]
    problems_dir: Option<String>,
}

/// To the tuners and the clients, `--workspace` is a size. A folder may be named by a build's number or date.
fn workspace_folder(text: &str) -> Result<PathBuf> {
    let is_size = match text.parse::<u64>() {
        Ok(number) => number.is_multiple_of(1 << 20),
        Err(_) => crate::quantity::bytes(text).is_ok(),
    };
    ensure!(
        !is_size || Path::new(text).is_dir(),
        "here it is hipblaslt-perf's output folder, not a size; for the GEMM's workspace, set the field `workspace`, and for a folder write ./{text}"
    );
    Ok(text.into())
}

/// hipblaslt-perf has no subcommands, so a command line that starts with one of its flags is a `suite`.
pub fn with_subcommand(mut args: Vec<OsString>) -> Vec<OsString> {
    let flags = "-w --workspace -e --execFolder --suite --targetArch --samples --tag --csv --pts --run_sh --csvfile --problems_dir";
    let first = args.get(1).and_then(|arg| arg.to_str()?.split('=').next());
    if flags.split(' ').any(|flag| Some(flag) == first) {
        args.splice(1..1, ["suite".into(), "--csv".into()]);
    }
    args
}

impl Args {
    pub fn is_used(&self) -> bool {
        self.dump_csv || self.problems_dir.is_some() || self.is_hipblaslt_perf()
    }

    fn is_hipblaslt_perf(&self) -> bool {
        self.workspace.is_some()
            || self.tag.is_some()
            || self.csv
            || self.pts
            || self.run_sh.is_some()
    }

    /// What the names mean to the tool whose flags were given.
    pub fn names(&self, names: Vec<String>) -> Vec<String> {
        let meant = |name: String| match &self.problems_dir {
            Some(dir) if name == "all" => Path::new(".").join(dir).display().to_string(),
            None if name == "all" && self.is_hipblaslt_perf() => "hipblaslt/all".to_owned(),
            _ => name,
        };
        self.run_sh
            .clone()
            .map_or_else(|| names.into_iter().map(meant).collect(), |script| vec![script])
    }

    pub fn exports(&self, names: &[String], sweeps: &[Sweep], plan: &Plan) -> Result<Exports> {
        let stem =
            |name: &str| Path::new(name).file_stem().unwrap_or_default().display().to_string();
        let workspace = || {
            let dir = std::path::absolute(
                self.workspace.as_deref().unwrap_or(Path::new("hipBLASLt_benchmark")),
            )?;
            std::fs::create_dir_all(&dir)
                .with_context(|| format!("cannot create {}", dir.display()))?;
            let jobs: HashMap<_, _> = plan.problems().zip(0..).collect();
            let mut sets: IndexMap<String, indexmap::IndexSet<usize>> = IndexMap::new();
            for sweep in sweeps {
                let own =
                    sweep.problems().flatten().filter_map(|problem| jobs.get(&problem).copied());
                sets.entry(hipblaslt_perf::set_name(&sweep.origin)).or_default().extend(own);
            }
            anyhow::Ok(Workspace {
                dir,
                tag: self.tag.clone().unwrap_or_default(),
                pts: self.pts,
                sets: sets
                    .into_iter()
                    .map(|(set, jobs)| (set, jobs.into_iter().collect()))
                    .collect(),
                script_stem: self.csvfile.clone().or(self.run_sh.as_deref().map(stem)),
            })
        };
        Ok(Exports {
            dump_csv: self
                .dump_csv
                .then(|| names.first().map_or_else(|| "token".to_owned(), |name| stem(name))),
            workspace: self.is_hipblaslt_perf().then(workspace).transpose()?,
        })
    }
}
