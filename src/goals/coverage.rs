//! Whether a run measured enough of what it was asked for to pass.

use anyhow::Result;
use chrono::NaiveDate;
use indexmap::IndexMap;

use crate::clients::Status;
use crate::compare::Policy;
use crate::engine::Launch;
use crate::outcome::{Conclusion, Outcome};
use crate::problem::Spec;
use crate::store::{Recorded, Run};
use crate::workload::{LeftOut, LeftOutKind};

/// What these runs left out. The shards of one plan all name the same things.
pub fn left_out_of<'a>(runs: impl Iterator<Item = &'a Run>) -> Vec<LeftOut> {
    let mut all = Vec::new();
    for item in runs.flat_map(|run| &run.manifest.options.left_out) {
        if !all.contains(item) {
            all.push(item.clone());
        }
    }
    all
}

/// A gate cannot vouch for GEMMs that it could not read, unless the user accepts that.
pub fn judge_unread(
    left_out: &[LeftOut],
    policy: &Policy,
    day: NaiveDate,
    conclusion: &mut Conclusion,
) {
    let mut is_accepted = true;
    for item in left_out.iter().filter(|item| item.kind == LeftOutKind::Unread && !item.allowed) {
        match policy.rule_for_unread(item, day) {
            Some(rule) => conclusion.warnings.push(format!(
                "Policy rule `{}` ({}) accepts the unread GEMMs of {}.",
                rule.matching, rule.reason, item.place
            )),
            None => is_accepted = false,
        }
    }
    if !is_accepted {
        conclusion.headline += "; some GEMMs were left out";
        conclusion.worsen(
            Outcome::Undecided,
            "Some GEMMs of the workload could not be read, and were left out. Mend them, or accept that with --allow-unread or a policy rule.",
        );
    }
}

/// `all` must time GEMMs of each library that has any for this GPU. A filter or a shard that keeps
/// no such GEMM asks for none.
pub fn judge_all(run: &Run, recorded: &Recorded, conclusion: &mut Conclusion) -> Result<()> {
    let manifest = &run.manifest;
    let is_all = manifest.options.suites.iter().any(|name| name.eq_ignore_ascii_case("all"));
    if !is_all || manifest.options.generate_only {
        return Ok(());
    }
    let mut has_gemm = false;
    let mut has_run: IndexMap<&str, bool> = IndexMap::new();
    for (job, problem) in manifest.plan.problems().enumerate() {
        if !matches!(problem.spec, Spec::Gemm(_) | Spec::Matmul(_)) {
            continue;
        }
        has_gemm = true;
        if Launch::preview(manifest, job).is_impossible_here() {
            continue;
        }
        let program = manifest.build.client(problem).program().name;
        let seen = has_run.entry(program).or_default();
        if !*seen {
            *seen = recorded.of(job)?.iter().any(|record| record.status() != Status::Skipped);
        }
    }
    let mut gaps = Vec::new();
    for (program, _) in has_run.iter().filter(|(_, has_run)| !**has_run) {
        gaps.push(if manifest.build.absent.iter().any(|absent| absent == program) {
            format!("{program} was not found, so none of its GEMMs was timed. Build it, or give its folder with --build-dir.")
        } else {
            format!("No GEMM of {program} was timed.")
        });
    }
    if has_gemm && has_run.is_empty() && manifest.options.shard.is_none() {
        gaps.push("No GEMM was timed, since this GPU can run none of them.".to_owned());
    }
    for gap in gaps {
        if !conclusion.warnings.contains(&gap) {
            conclusion.worsen(Outcome::Undecided, gap);
        }
    }
    Ok(())
}
