//! Says when a GEMM is about to run on another library than the one that logged it.

use anyhow::{Context, Result};
use indexmap::{IndexMap, IndexSet};

use crate::clients::{Build, Library};
use crate::problem::{Problem, Spec};
use crate::suite::Plan;
use crate::text::counted;

pub fn check(plan: &Plan, build: &Build, baseline: Option<&Build>) -> Result<()> {
    let mut moved: IndexMap<_, usize> = IndexMap::new();
    // A tuner's plan ends with one of its problems again, for the replay of its file.
    for problem in IndexSet::<&Problem>::from_iter(plan.problems()) {
        let Spec::Matmul(matmul) = &problem.spec else { continue };
        let Some(name) = &matmul.logged_by else { continue };
        let logged = Library::family_named(name).context("logged_by")?;
        let runs_on = |build: &Build| build.bench_client(&problem.spec).program().family;
        // A comparison of two libraries is meant to move it.
        if runs_on(build) != logged && baseline.map(runs_on) != Some(logged) {
            *moved.entry((logged, runs_on(build))).or_default() += 1;
        }
    }
    for ((logged, used), count) in moved {
        tracing::warn!(
            "{} written for {} will run on {}, which has other kernels",
            counted(count, "GEMM"),
            logged.about().title,
            used.about().title
        );
    }
    Ok(())
}
