//! Reads the CSV files of rocprofv3 and rocprof-compute. Columns are found by name.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use csv::StringRecord;
use indexmap::IndexMap;
use serde::Serialize;

use super::counters::Counters;
use crate::text::files_under;
use crate::workload;

#[derive(Clone, Default, Serialize)]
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
    pub counters: Counters,
}

#[derive(Clone, Copy)]
enum Table {
    Dispatches,
    /// Replaces the times that were added up from the dispatches.
    Statistics,
    Counters,
}

/// By the ends of their names, in the order of reading.
const ROCPROFV3_TABLES: [(&str, Table); 3] = [
    ("kernel_trace.csv", Table::Dispatches),
    ("kernel_stats.csv", Table::Statistics),
    ("counter_collection.csv", Table::Counters),
];

/// The kernels in a profiler's folder, with the most time first.
pub fn read(dir: &Path) -> Result<Vec<Kernel>> {
    let mut kernels = IndexMap::new();
    for (file, table) in tables_in(dir) {
        add_table(&file, table, &mut kernels)
            .with_context(|| format!("cannot read {}", file.display()))?;
    }
    let mut kernels: Vec<Kernel> = kernels.into_values().collect();
    kernels.sort_by(|a, b| b.total_ns.total_cmp(&a.total_ns));
    Ok(kernels)
}

fn tables_in(dir: &Path) -> Vec<(PathBuf, Table)> {
    if let Some(file) = compute_table_in(dir) {
        return vec![(file, Table::Dispatches)];
    }
    let files = files_under(dir);
    let mut tables = Vec::new();
    for (ending, table) in ROCPROFV3_TABLES {
        for file in &files {
            if name_of(file).ends_with(ending) {
                tables.push((file.clone(), table));
            }
        }
    }
    tables
}

/// A table of rocprof-compute's that has every dispatch. It runs the client once for each group of
/// counters. Older versions merge these passes, and from the others any one pass will do.
pub fn compute_table_in(dir: &Path) -> Option<PathBuf> {
    let mut files = files_under(dir);
    files.retain(|file| name_of(file).ends_with(".csv"));
    for start in ["pmc_perf.csv", "results_", "pmc_perf_"] {
        if let Some(file) = files.iter().find(|file| name_of(file).starts_with(start)) {
            return Some(file.clone());
        }
    }
    None
}

/// Without the `.gz` of a compressed file.
fn name_of(file: &Path) -> &str {
    let name = file.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.strip_suffix(".gz").unwrap_or(name)
}

fn add_table(path: &Path, table: Table, kernels: &mut IndexMap<String, Kernel>) -> Result<()> {
    let mut reader = csv::Reader::from_reader(workload::open(path)?);
    let headings = reader.headers()?.clone();
    let mut dispatches = HashSet::new();
    for cells in reader.records() {
        let row = TableRow { headings: &headings, cells: cells? };
        // rocprof-compute may repeat a dispatch, with a row for each counter.
        if let Some(id) = row.whole(&["Dispatch_ID"])
            && !dispatches.insert(id)
        {
            continue;
        }
        let name =
            row.text(&["Kernel_Name", "Name"]).context("there is no column of kernel names")?;
        let kernel = kernels
            .entry(name.to_owned())
            .or_insert_with(|| Kernel { name: name.to_owned(), ..Kernel::default() });
        kernel.add_figures(&row, table)?;
        kernel.add_resources(&row);
    }
    Ok(())
}

impl Kernel {
    fn add_figures(&mut self, row: &TableRow, table: Table) -> Result<()> {
        match table {
            Table::Dispatches => {
                let start = row.required("Start_Timestamp")?;
                self.total_ns += row.required("End_Timestamp")?.saturating_sub(start) as f64;
                self.calls += 1;
            }
            Table::Statistics => {
                self.total_ns = row.required("TotalDurationNs")? as f64;
                self.calls = row.required("Calls")?;
            }
            Table::Counters => {
                let name = row.text(&["Counter_Name"]).context("a row has no Counter_Name")?;
                let value = row.text(&["Counter_Value"]).context("a row has no Counter_Value")?;
                self.counters.add(name, value.parse()?);
            }
        }
        Ok(())
    }

    fn add_resources(&mut self, row: &TableRow) {
        let lds = ["LDS_Block_Size", "Group_Segment_Size", "LDS_Per_Workgroup"];
        let scratch = ["Scratch_Size", "Private_Segment_Size", "Scratch_Per_Workitem"];
        self.vgpr = self.vgpr.or(row.whole(&["VGPR_Count", "Arch_VGPR"]));
        self.agpr = self.agpr.or(row.whole(&["Accum_VGPR_Count", "Accum_VGPR"]));
        self.sgpr = self.sgpr.or(row.whole(&["SGPR_Count", "SGPR"]));
        self.lds_bytes = self.lds_bytes.or(row.whole(&lds));
        self.scratch_bytes = self.scratch_bytes.or(row.whole(&scratch));
        if self.grid.is_empty() {
            self.workgroup = row.shape("Workgroup_Size");
            self.grid = row.shape("Grid_Size");
        }
    }
}

struct TableRow<'a> {
    headings: &'a StringRecord,
    cells: StringRecord,
}

impl TableRow<'_> {
    /// The cell under any of these headings, which are one column's names in several versions.
    fn text(&self, names: &[&str]) -> Option<&str> {
        self.cells.get(self.headings.iter().position(|heading| names.contains(&heading))?)
    }

    fn whole(&self, names: &[&str]) -> Option<u64> {
        self.text(names)?.parse().ok()
    }

    fn required(&self, name: &str) -> Result<u64> {
        self.whole(&[name]).with_context(|| format!("a row has no {name}"))
    }

    /// One size, or one for each axis.
    fn shape(&self, name: &str) -> Vec<u64> {
        let mut sizes = Vec::new();
        for axis in ["", "_X", "_Y", "_Z"] {
            sizes.extend(self.whole(&[&format!("{name}{axis}")]));
        }
        sizes
    }
}
