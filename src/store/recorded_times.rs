//! The times in a trace, a TunableOp file or Tensile's results, as results.

use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::client_output::unrecorded;
use super::merging::logged_family;
use super::{Measured, Origin, Results};
use crate::clients::{Facts, Measurement, Part};
use crate::text::{counted, excerpt};
use crate::workload::Timed;

/// The fields that all these files give.
#[rustfmt::skip]
const RECORDED: &[&str] = &[
    "transA", "transB", "m", "n", "k", "batch_count", "a_type", "b_type", "c_type", "d_type",
    "compute_type", "lda", "ldb", "ldc", "ldd", "scaleA", "scaleB", "bias_vector", "activation_type",
];

pub fn results(path: &Path, timed: Timed) -> Result<Results> {
    let mut rows = Vec::new();
    for found in &timed.problems {
        let mut by_kernel: IndexMap<_, Vec<f64>> = IndexMap::new();
        for time in &found.times {
            by_kernel.entry(time.kernel.as_deref()).or_default().push(time.ns);
        }
        for (place, (kernel, ns)) in by_kernel.iter().enumerate() {
            let facts = Facts { solution_name: kernel.map(str::to_owned), ..Facts::default() };
            // The times of two kernels are two results.
            let part =
                format!("kernel {} ({})", place + 1, excerpt(kernel.unwrap_or_default(), 40));
            let part = (by_kernel.len() > 1).then_some(part.as_str());
            let measurement = Measurement::measured(vec![Part::new(part, ns.clone(), facts)]);
            for row in Measured::of_launches(&found.problem, [&measurement]) {
                let calls =
                    found.calls.map(|calls| if part.is_some() { ns.len() as u64 } else { calls });
                rows.push(Measured { family: logged_family(&found.problem), calls, ..row });
            }
        }
    }
    let shown = path.display();
    ensure!(!rows.is_empty(), "{shown} has no times; `perfctl suite {shown}` measures its GEMMs");
    let untimed = timed.problems.iter().filter(|found| found.times.is_empty()).count();
    if untimed > 0 {
        tracing::warn!("{shown} has no time for {}", counted(untimed, "GEMM"));
    }
    let (target, device_name) = match timed.device {
        Some(target) if target.starts_with("gfx") => (Some(target), None),
        name => (None, name),
    };
    let origin = Origin {
        path: path.to_owned(),
        arch: target.and_then(|target| target.parse().ok()),
        device_name,
        assumed: Vec::from_iter(timed.assumed),
        ..Origin::default()
    };
    let columns = Vec::from_iter(RECORDED.iter().map(|name| (*name, *name)));
    Ok(Results { origin, rows, unrecorded: unrecorded(&columns), unfinished: 0 })
}
