//! The kernels that each problem ran under a profiler.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::kernels::Kernel;
use crate::clients::Status;
use crate::problem::Problem;
use crate::report::{self, Cell, Document, Summary, Table, names, units};
use crate::text::{counted, excerpt};

pub struct Profile {
    pub problem: Problem,
    pub dir: PathBuf,
    pub status: Status,
    pub reason: Option<String>,
    pub kernels: Vec<Kernel>,
}

pub struct KernelReport(pub Vec<Profile>);

impl Document for KernelReport {
    fn json(&self, out: &mut dyn Write) -> Result<()> {
        let kernel = |kernel: &Kernel| {
            let mut entry = json!(kernel);
            entry["l2_hit_rate"] = kernel.l2_hit_rate().into();
            entry
        };
        let profile = |profile: &Profile| {
            json!({
                "id": profile.problem.id, "kind": profile.problem.kind(), "fields": profile.problem.spec.fields(), "status": profile.status,
                "reason": profile.reason, "dir": profile.dir.to_string_lossy(), "kernels": profile.kernels.iter().map(kernel).collect::<Value>(),
            })
        };
        report::json::write(out, json!({"profiles": self.0.iter().map(profile).collect::<Value>()}))
    }

    fn summary(&self) -> Summary {
        let counters: std::collections::BTreeSet<_> = self
            .0
            .iter()
            .flat_map(|profile| &profile.kernels)
            .flat_map(|kernel| kernel.counters.keys())
            .collect();
        let fixed = [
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
        let mut table =
            Table::new(fixed.into_iter().chain(counters.iter().map(|name| name.as_str())));
        let mut notes = Vec::new();
        for (profile, name) in
            self.0.iter().zip(names::of(self.0.iter().map(|profile| (&profile.problem, None))))
        {
            let total: f64 = profile.kernels.iter().map(|kernel| kernel.total_ns).sum();
            for kernel in &profile.kernels {
                let shape = |sizes: &[u64]| {
                    Cell::from(sizes.iter().map(u64::to_string).collect::<Vec<_>>().join("x"))
                };
                let timed = |value: f64| Some(value).filter(|_| kernel.calls > 0);
                let mut row = vec![
                    name.as_str().into(),
                    excerpt(&kernel.name, 100).into(),
                    Cell::count(kernel.calls as usize),
                    Cell::number(timed(kernel.total_ns / kernel.calls as f64), units::time),
                    Cell::number(timed(kernel.total_ns / total), units::percent),
                ];
                row.extend(
                    [kernel.vgpr, kernel.agpr, kernel.sgpr, kernel.lds_bytes, kernel.scratch_bytes]
                        .map(|count| Cell::exact(count.map(|count| count as f64))),
                );
                row.extend([
                    shape(&kernel.workgroup),
                    shape(&kernel.grid),
                    Cell::number(kernel.l2_hit_rate(), units::percent),
                ]);
                row.extend(
                    counters.iter().map(|name| Cell::exact(kernel.counters.get(*name).copied())),
                );
                table.rows.push(row);
            }
            notes.push(match &profile.reason {
                Some(reason) => {
                    format!("{} {name}: {reason}", profile.status.word().to_uppercase())
                }
                None => format!("The profiler's files for {name}: {}", profile.dir.display()),
            });
        }
        let profiled = self.0.iter().filter(|profile| profile.status == Status::Ok).count();
        Summary {
            verdict: format!(
                "{profiled} of {} profiled; these times are the profiler's, and enter no comparison",
                counted(self.0.len(), "problem")
            ),
            tables: vec![table.without_empty_columns()],
            notes,
            ..Summary::default()
        }
    }
}
