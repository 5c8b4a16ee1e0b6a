//! Reads the CSV files of rocprofv3 and rocprof-compute. Columns are found by name.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::Serialize;

use crate::text::{self, files_under};

pub const L2_COUNTERS: [&str; 2] = ["TCC_HIT", "TCC_MISS"];
/// rocprof-compute's table of dispatches, which also marks a workload's folder.
pub const COMPUTE_TABLE: &str = "pmc_perf.csv";

#[derive(Default, Serialize)]
pub struct Kernel {
    pub name: String,
    pub calls: u64,
    pub total_ns: f64,
    pub vgpr: Option<u64>,
    pub agpr: Option<u64>,
    pub sgpr: Option<u64>,
    pub lds_bytes: Option<u64>,
    pub scratch_bytes: Option<u64>,
    /// Of its first dispatch, in work items.
    pub workgroup: Vec<u64>,
    pub grid: Vec<u64>,
    /// Summed over the dispatches and over the hardware's instances.
    pub counters: BTreeMap<String, f64>,
}

impl Kernel {
    pub fn l2_hit_rate(&self) -> Option<f64> {
        let [hits, misses] = L2_COUNTERS
            .map(|name| self.counters.get(name).or(self.counters.get(&format!("{name}_sum"))));
        Some(hits? / (hits? + misses?)).filter(|rate| rate.is_finite())
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Sheet {
    Dispatches,
    /// Replaces the times that were added up from the dispatches.
    Statistics,
    Counters,
}

const SHEETS: [(&str, Sheet); 4] = [
    ("kernel_trace.csv", Sheet::Dispatches),
    (COMPUTE_TABLE, Sheet::Dispatches),
    ("kernel_stats.csv", Sheet::Statistics),
    ("counter_collection.csv", Sheet::Counters),
];

/// The kernels in a profiler's folder, with the most time first.
pub fn read(dir: &Path) -> Result<Vec<Kernel>> {
    let (files, mut kernels) = (files_under(dir), IndexMap::new());
    for (ending, sheet) in SHEETS {
        for file in files.iter().filter(|file| file.to_string_lossy().ends_with(ending)) {
            add(file, sheet, &mut kernels)
                .with_context(|| format!("cannot read {}", file.display()))?;
        }
    }
    let mut kernels: Vec<Kernel> = kernels.into_values().collect();
    kernels.sort_by(|a, b| b.total_ns.total_cmp(&a.total_ns));
    Ok(kernels)
}

fn add(file: &Path, sheet: Sheet, kernels: &mut IndexMap<String, Kernel>) -> Result<()> {
    let mut reader = csv::Reader::from_reader(text::decoded(std::fs::File::open(file)?));
    let headings = reader.headers()?.clone();
    for record in reader.records() {
        let record = record?;
        let cell = |names: &[&str]| {
            headings
                .iter()
                .zip(&record)
                .find(|(heading, _)| names.contains(heading))
                .map(|(_, cell)| cell)
        };
        let whole = |names: &[&str]| cell(names)?.parse::<u64>().ok();
        let needed = |name: &str| whole(&[name]).with_context(|| format!("a row has no {name}"));
        let shape = |name: &str| {
            ["", "_X", "_Y", "_Z"]
                .iter()
                .filter_map(|axis| whole(&[&format!("{name}{axis}")]))
                .collect()
        };
        let name = cell(&["Kernel_Name", "Name"]).context("there is no column of kernel names")?;
        let kernel = kernels
            .entry(name.to_owned())
            .or_insert_with(|| Kernel { name: name.to_owned(), ..Kernel::default() });
        match sheet {
            Sheet::Dispatches => {
                kernel.calls += 1;
                kernel.total_ns +=
                    needed("End_Timestamp")?.saturating_sub(needed("Start_Timestamp")?) as f64;
            }
            Sheet::Statistics => {
                (kernel.calls, kernel.total_ns) =
                    (needed("Calls")?, needed("TotalDurationNs")? as f64)
            }
            Sheet::Counters => {
                let (counter, value) = cell(&["Counter_Name"])
                    .zip(cell(&["Counter_Value"]))
                    .context("a row has no counter")?;
                *kernel.counters.entry(counter.to_owned()).or_default() += value.parse::<f64>()?;
            }
        }
        kernel.vgpr = kernel.vgpr.or(whole(&["VGPR_Count", "Arch_VGPR"]));
        kernel.agpr = kernel.agpr.or(whole(&["Accum_VGPR_Count", "Accum_VGPR"]));
        kernel.sgpr = kernel.sgpr.or(whole(&["SGPR_Count", "SGPR"]));
        kernel.lds_bytes = kernel.lds_bytes.or(whole(&[
            "LDS_Block_Size",
            "Group_Segment_Size",
            "LDS_Per_Workgroup",
        ]));
        kernel.scratch_bytes = kernel.scratch_bytes.or(whole(&[
            "Scratch_Size",
            "Private_Segment_Size",
            "Scratch_Per_Workitem",
        ]));
        if kernel.grid.is_empty() {
            (kernel.workgroup, kernel.grid) = (shape("Workgroup_Size"), shape("Grid_Size"));
        }
    }
    Ok(())
}
