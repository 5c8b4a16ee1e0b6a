//! hipblaslt-perf's workspace: a CSV for each set, and the two text files of `--pts`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{matmul_column, save, save_table};
use crate::machine::git;
use crate::problem::Spec;
use crate::report::Cell;
use crate::report::csv::heading_row;
use crate::stats::{mean, median};
use crate::store::hipblaslt_perf::{COMMIT_FILE, FOLDER, SPECS_FILE};
use crate::store::{Manifest, Measured, Recorded, Run, Side, Timing};

const MATMUL_KEYS: &str = "function,transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,ldb,\
stride_b,ldc,stride_c,ldd,stride_d,a_type,b_type,c_type,d_type,compute_type,scaleA,scaleB,scaleC,scaleD,amaxD,\
swizzle_a,swizzle_b,activation_type,bias_vector,bias_type,rotating_buffer";

/// For each kind: its name there, the columns that name a problem, and those that are measured.
const LAYOUTS: [(&str, &str, &[&str]); 3] = [
    ("matmul", MATMUL_KEYS, &["GB/s", "gflops", "us"]),
    ("amax", "function,m,n,type,dtype", &["us"]),
    ("api_overhead", "function,api_name", &["us/iter", "best_us"]),
];

#[derive(Serialize, Deserialize)]
pub struct Workspace {
    pub dir: PathBuf,
    pub tag: String,
    pub pts: bool,
    /// The jobs of each set.
    pub sets: IndexMap<String, Vec<usize>>,
    /// Names the one file of `--run_sh`, which takes the place of the others.
    pub script_stem: Option<String>,
}

/// hipblaslt-perf's name for a built-in suite or a file.
pub fn set_name(origin: &str) -> String {
    match origin.strip_prefix("hipblaslt/").filter(|name| !name.contains('.')) {
        Some(name) if name.contains("example") => "example".to_owned(),
        Some(name) => {
            format!("benchset_{}", name.split_once("_set_").map_or("1", |(_, number)| number))
        }
        None => Path::new(origin).file_stem().unwrap_or_default().display().to_string(),
    }
}

fn key(row: &Measured, name: &str) -> Cell {
    match (row.problem.as_run().0, name) {
        (Spec::Matmul(matmul), _) => matmul_column(&matmul, name),
        (spec, "function") => spec.kind().replace('-', "_").into(),
        (_, "api_name") => row.part.as_deref().into(),
        (spec, _) => spec.get(name).as_ref().into(),
    }
}

fn value(row: &Measured, launch: &Timing, name: &str) -> Option<f64> {
    let ns = median(&launch.ns);
    match name {
        "GB/s" => launch.facts.gb_per_s,
        "gflops" => Some(row.problem.work()?.flops / ns),
        "best_us" => Some(launch.facts.best_ns? / 1e3),
        _ => Some(ns / 1e3),
    }
}

impl Workspace {
    pub fn write(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        let rows_of = |jobs: &[usize], kind: &str| {
            let mut rows = Vec::new();
            for job in jobs.iter().filter(|job| run.problem(**job).kind().replace('-', "_") == kind)
            {
                rows.extend(Measured::of_job(run, &recorded.of(*job)?, Side::New));
            }
            rows.retain(Measured::is_measured);
            anyhow::Ok(rows)
        };
        if let Some(stem) = &self.script_stem {
            let jobs = Vec::from_iter(0..run.manifest.plan.jobs.len());
            return save_table(
                &self.dir.join(format!("bench_output_csv/{stem}.csv")),
                script_table(&rows_of(&jobs, "matmul")?),
            );
        }
        for (kind, keys, measured) in LAYOUTS {
            let folder = self.dir.join(format!("{FOLDER}{kind}")).join(&self.tag);
            let sets = self.sets.iter().map(|(set, jobs)| Ok((set, rows_of(jobs, kind)?)));
            let mut sets: Vec<_> = sets.collect::<Result<_>>()?;
            sets.retain(|(_, rows)| !rows.is_empty());
            if self.pts && !sets.is_empty() {
                save(&folder.join(COMMIT_FILE), commit_text(&run.manifest))?;
                save(&folder.join(SPECS_FILE), specs_text(&run.manifest))?;
            }
            for (set, rows) in sets {
                save_table(
                    &folder.join(format!("{kind}_{set}_benchmark.csv")),
                    set_table(&rows, keys, measured),
                )?;
            }
        }
        Ok(())
    }
}

/// Rows are wider than the header: each of its last columns stands for a value from every launch.
fn set_table(rows: &[Measured], keys: &str, measured: &[&str]) -> Vec<Vec<Cell>> {
    let mut header = heading_row(keys.split(',').chain(["sample_num"]));
    for name in measured {
        header.extend(heading_row([format!("mean_{name}"), format!("median_{name}")]));
    }
    header.extend(heading_row(measured));
    let mut table = vec![header];
    for row in rows {
        let values = |name: &&str| {
            row.launches.iter().map(|launch| value(row, launch, name)).collect::<Vec<_>>()
        };
        let averages = |values: Vec<Option<f64>>| {
            let values: Option<Vec<f64>> = values.into_iter().collect();
            [values.as_deref().map(mean), values.as_deref().map(median)]
        };
        let numbers =
            measured.iter().map(values).flat_map(averages).chain(measured.iter().flat_map(values));
        let keys =
            keys.split(',').map(|name| key(row, name)).chain([Cell::count(row.launches.len())]);
        table.push(keys.chain(numbers.map(Cell::exact)).collect());
    }
    table
}

fn script_table(rows: &[Measured]) -> Vec<Vec<Cell>> {
    let keys = MATMUL_KEYS.split(',').skip(1);
    let measured = ["gflops", "GB/s", "us"];
    let mut table = vec![heading_row(keys.clone().chain(measured).chain(["solution-name"]))];
    for (row, launch) in
        rows.iter().flat_map(|row| row.launches.iter().map(move |launch| (row, launch)))
    {
        let numbers = measured.map(|name| Cell::exact(value(row, launch, name)));
        let name = launch.facts.solution_name.as_deref().into();
        table.push(keys.clone().map(|name| key(row, name)).chain(numbers).chain([name]).collect());
    }
    table
}

fn lines(pairs: &[(&str, Option<String>)], indent: &str) -> String {
    pairs
        .iter()
        .map(|(name, value)| format!("{indent}{name} : {}\n", value.as_deref().unwrap_or("None")))
        .collect()
}

fn commit_text(manifest: &Manifest) -> String {
    let dir = manifest.build.dirs.first().map_or(Path::new("."), PathBuf::as_path);
    let ask = |args: &[&str]| git::command(dir, args).stdout().ok().filter(|said| !said.is_empty());
    let merge = ask(&["log", "-1", "--merges", "--format=%H %s"]);
    let pull = merge.as_ref().and_then(|merge| {
        Some(merge.split_once('#')?.1.split(|c: char| !c.is_ascii_digit()).next()?.to_owned())
    });
    let pairs = [
        ("Branch Name", ask(&["branch", "--show-current"])),
        ("Merge Id", merge.and_then(|merge| merge.split(' ').next().map(str::to_owned))),
        ("Pull Id", pull),
        ("Git Hash", manifest.commit.clone()),
    ];
    lines(&pairs, "")
}

fn specs_text(manifest: &Manifest) -> String {
    let specs = manifest.specs.clone();
    let host = [
        ("hostname", specs.hostname),
        ("cpu_info", specs.cpu),
        ("sbios_info", None),
        ("ram", specs.ram),
        ("distro", specs.distro),
        ("kernel_version", specs.kernel),
        ("rocm_version", specs.rocmversion),
    ];
    let device = [
        ("device", specs.deviceinfo),
        ("vbios_version", specs.vbios),
        ("performance_level", specs.perflevel),
        ("memory_clk", specs.mclk),
        ("system_clk", specs.sclk),
        ("vram", specs.vram),
        ("NVIDIA GPU info", None),
        ("CUDA info", None),
    ];
    format!("hostinfo :\n{}device info:\n{}", lines(&host, "    "), lines(&device, "    "))
}
