//! The GEMMs that a config is written for, and a tally of those that are left out.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;

use super::Args;
use crate::goals::tune_config::size::Size;
use crate::problem::matmul::Matmul;
use crate::problem::{Arch, Kind, Problem, Spec};
use crate::store;
use crate::text::counted;

pub struct Wanted {
    /// Absent for a size on the command line.
    pub matmul: Option<Matmul>,
    pub size: Size,
}

/// For each reason, the names of what it applies to.
#[derive(Default)]
pub struct LeftOut(pub IndexMap<String, Vec<String>>);

impl LeftOut {
    pub fn add(&mut self, reason: impl Into<String>, name: String) {
        self.0.entry(reason.into()).or_default().push(name);
    }

    pub fn lines(&self) -> Vec<String> {
        const MOST_NAMED: usize = 5;
        let line = |(reason, names): (&String, &Vec<String>)| {
            let more = if names.len() > MOST_NAMED { ", …" } else { "" };
            format!(
                "left out {}: {reason}: {}{more}",
                counted(names.len(), "size"),
                names[..names.len().min(MOST_NAMED)].join(", ")
            )
        };
        self.0.iter().map(line).collect()
    }
}

impl Wanted {
    pub fn name(&self) -> String {
        self.matmul.as_ref().map_or_else(|| self.size.to_string(), Kind::title)
    }
}

/// Each problem of an input, with its time or else its work, times its calls.
fn weighed(name: &str, args: &Args, arch: &Arch) -> Result<Vec<(Problem, f64)>> {
    let work = |problem: &Problem| problem.work().map_or(0.0, |work| work.flops);
    if ["latest", "previous"].contains(&name) || store::is_run(Path::new(name)) {
        let path = store::resolve(Path::new(name), &args.runs.rundir)?;
        let rows = store::ResultsReader::default().read(&path)?.rows;
        // A GEMM that was not timed counts as if it ran at 100 TFLOP/s.
        let weigh = |row: store::Measured| {
            (
                row.problem.clone(),
                row.median_ns().map_or(work(&row.problem), |ns| ns * 1e5)
                    * row.calls.unwrap_or(1) as f64,
            )
        };
        return Ok(args
            .selection
            .filter()?
            .apply(rows, |row| &row.problem)?
            .into_iter()
            .map(weigh)
            .collect());
    }
    let names = if name == "all" {
        vec!["rocroller/all".to_owned(), "hipblaslt/all".to_owned()]
    } else {
        vec![name.to_owned()]
    };
    let plan = args.selection.expand(&args.selection.sweeps_for(&names, arch)?.0)?;
    Ok(plan
        .jobs
        .into_iter()
        .map(|job| (job.problem.clone(), work(&job.problem) * job.calls.unwrap_or(1) as f64))
        .collect())
}

pub fn gather(args: &Args, arch: &Arch, left_out: &mut LeftOut) -> Result<Vec<Wanted>> {
    let mut gemms: IndexMap<_, (Matmul, f64)> = IndexMap::new();
    for name in &args.inputs {
        for (problem, weight) in weighed(name, args, arch)? {
            let matmul = match problem.as_run().0 {
                Spec::Matmul(matmul) => *matmul,
                Spec::Gemm(gemm) => gemm.as_matmul()?,
                _ => {
                    left_out.add("not a GEMM for the GPU", problem.title());
                    continue;
                }
            };
            gemms
                .entry(Problem::new(matmul.clone(), Vec::new())?.key)
                .or_insert((matmul, 0.0))
                .1 += weight;
        }
    }
    let mut gemms: Vec<_> = gemms.into_values().collect();
    if let Some(top) = args.top {
        gemms.sort_by(|a, b| b.1.total_cmp(&a.1));
        gemms.drain(top.min(gemms.len())..).for_each(|(matmul, _)| {
            left_out.add(format!("not among the {top} heaviest"), matmul.title())
        });
    }
    let listed = gemms
        .into_iter()
        .map(|(matmul, _)| Wanted { size: Size::of(&matmul), matmul: Some(matmul) });
    let mut wanted: Vec<_> = listed
        .chain(
            args.size
                .iter()
                .chain(&args.exact)
                .map(|size| Wanted { matmul: None, size: size.clone() }),
        )
        .collect();
    for unaligned in wanted.extract_if(.., |wanted| {
        (args.aligned_only || args.guard_ranges) && !wanted.size.is_aligned()
    }) {
        left_out.add(
            "not aligned (M and K multiples of 64, N of 128, K at least 128)",
            unaligned.name(),
        );
    }
    Ok(wanted)
}
