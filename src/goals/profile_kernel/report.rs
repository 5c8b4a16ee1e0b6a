//! The kernels that each problem ran under a profiler.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::kernels::Kernel;
use super::{Profiler, counters};
use crate::clients::Status;
use crate::outcome::Conclusion;
use crate::problem::{Problem, label};
use crate::report::{self, Cell, Document, Summary, Table, units};
use crate::text::{counted, excerpt};

pub struct Profile {
    pub problem: Problem,
    pub dir: PathBuf,
    pub status: Status,
    pub reason: Option<String>,
    pub kernels: Vec<Kernel>,
}

pub struct KernelReport {
    pub profiler: Profiler,
    pub profiles: Vec<Profile>,
    pub unfinished: usize,
}

const HEADINGS: [&str; 13] = [
    "problem",
    "kernel",
    "calls",
    "mean time",
    "share",
    "VGPRs",
    "AGPRs",
    "SGPRs",
    "LDS",
    "scratch",
    "workgroup",
    "grid",
    "L2 hits",
];

impl KernelReport {
    fn counter_names(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::new();
        for kernel in self.profiles.iter().flat_map(|profile| &profile.kernels) {
            names.extend(kernel.counters.names());
        }
        names
    }
}

impl Document for KernelReport {
    fn conclusion(&self) -> Option<Conclusion> {
        let statuses = self.profiles.iter().map(|profile| profile.status);
        let profiled = statuses.clone().filter(|status| *status == Status::Ok).count();
        let problems = counted(self.profiles.len() + self.unfinished, "problem");
        let incomplete = if self.unfinished > 0 { "; incomplete" } else { "" };
        let headline = format!("{profiled} of {problems} profiled{incomplete}");
        Some(Conclusion { headline, ..report::results::conclusion_of(statuses, self.unfinished) })
    }

    fn json(&self, out: report::json::Writer) -> Result<()> {
        let mut averaged = self.counter_names();
        averaged.retain(|name| !counters::is_count(name));
        let document = json!({
            "profiler": self.profiler.tool,
            "profiler_version": self.profiler.version.map(|version| version.to_string()),
            "averaged_counters": averaged,
            "profiles": self.profiles.iter().map(json_of).collect::<Value>(),
        });
        out.write(document)
    }

    fn summary(&self) -> Summary {
        let counter_names = self.counter_names();
        let mut headings = Vec::from(HEADINGS.map(str::to_owned));
        for name in &counter_names {
            let how = if counters::is_count(name) { "total" } else { "mean" };
            headings.push(format!("{name} ({how})"));
        }
        let mut table = Table::new(headings.iter().map(String::as_str));
        let mut notes = Vec::new();
        let names = label::of(self.profiles.iter().map(|profile| (&profile.problem, None)));
        for (profile, name) in self.profiles.iter().zip(names) {
            let total_ns = profile.kernels.iter().map(|kernel| kernel.total_ns).sum();
            for kernel in &profile.kernels {
                let mut row = row_of(&name, kernel, total_ns);
                for counter in &counter_names {
                    row.push(Cell::exact(kernel.counters.value(counter)));
                }
                table.rows.push(row);
            }
            notes.push(match &profile.reason {
                Some(reason) => {
                    format!("{} {name}: {reason}", profile.status.word().to_uppercase())
                }
                None => format!("The profiler's files for {name}: {}", profile.dir.display()),
            });
        }
        Summary {
            title: "These times are the profiler's; do not compare them with those of other runs"
                .to_owned(),
            tables: vec![table.without_empty_columns()],
            notes,
            ..Summary::default()
        }
    }
}

fn json_of(profile: &Profile) -> Value {
    let mut kernels = Vec::new();
    for kernel in &profile.kernels {
        let mut entry = json!(kernel);
        entry["l2_hit_rate"] = kernel.counters.l2_hit_rate().into();
        kernels.push(entry);
    }
    json!({
        "id": profile.problem.id,
        "kind": profile.problem.kind(),
        "fields": profile.problem.spec.fields(),
        "status": profile.status,
        "reason": profile.reason,
        "dir": profile.dir.to_string_lossy(),
        "kernels": kernels,
    })
}

/// The cells under `HEADINGS`. `total_ns` is the time of all the problem's kernels.
fn row_of(problem: &str, kernel: &Kernel, total_ns: f64) -> Vec<Cell> {
    let is_timed = kernel.calls > 0;
    let mut row = vec![
        problem.into(),
        excerpt(&kernel.name, 100).into(),
        Cell::count(kernel.calls as usize),
        Cell::number(is_timed.then_some(kernel.total_ns / kernel.calls as f64), units::time),
        Cell::number(is_timed.then_some(kernel.total_ns / total_ns), units::percent),
    ];
    for count in [kernel.vgpr, kernel.agpr, kernel.sgpr, kernel.lds_bytes, kernel.scratch_bytes] {
        row.push(Cell::exact(count.map(|count| count as f64)));
    }
    for shape in [&kernel.workgroup, &kernel.grid] {
        let sizes: Vec<String> = shape.iter().map(u64::to_string).collect();
        row.push(sizes.join("x").into());
    }
    row.push(Cell::number(kernel.counters.l2_hit_rate(), units::percent));
    row
}
