//! What a gate can detect within its budget.

use super::{Gate, reach};
use crate::compare::BuildComparison;
use crate::engine::{Allowance, estimate};

use crate::problem::Spec;
use crate::stats::USUAL_NOISE;
use crate::store::Manifest;
use crate::text::counted;

/// With fewer pairs a problem than this, it matters which problems go first.
const TIGHT_PAIRS: f64 = 3.0;

/// About how many pairs fit in the budget. `None` if it has no limit.
fn affordable_pairs(manifest: &Manifest, budget: Allowance) -> Option<f64> {
    let by_count = budget.launches.map(|launches| launches as f64 / 2.0);
    let by_time = budget.time.map(|time| {
        let round =
            2.0 * estimate::run_seconds(manifest, 1, BuildComparison::batch_limit(manifest));
        time.as_secs_f64() / round * manifest.plan.jobs.len() as f64
    });
    by_count.into_iter().chain(by_time).reduce(f64::min)
}

/// A probe takes little time, but it is a whole launch, so only a budget of time gains from it.
pub fn is_worth_probing(manifest: &Manifest, budget: Allowance) -> bool {
    let tight = TIGHT_PAIRS * manifest.plan.jobs.len() as f64;
    budget.launches.is_none()
        && affordable_pairs(manifest, budget).is_some_and(|pairs| pairs < tight)
        // A user's own program may not name its kernel, and its probe would then be wasted.
        && manifest.plan.problems().any(|problem| {
            !matches!(problem.spec, Spec::Command(_)) && reach::can_probe(manifest, problem)
        })
}

pub fn of_budget(gate: &Gate, manifest: &Manifest, budget: Allowance) -> Option<String> {
    let pairs = affordable_pairs(manifest, budget)? as usize;
    let problems = manifest.plan.jobs.len();
    let start = format!(
        "the budget allows about {} of launches for {}",
        counted(pairs, "pair"),
        counted(problems, "problem")
    );
    if gate.changed_only {
        return Some(start);
    }
    let Some(spare) = pairs.checked_sub(problems) else {
        return Some(format!(
            "{start}, so some may not be compared, and the gate then cannot pass; raise it, or use --changed-only or --shard"
        ));
    };
    let rule = gate.rule.shared_by(manifest.problems_judged());
    let provable = |change: f64| match rule.pairs_to_prove(change, USUAL_NOISE) {
        Some(needed) => (spare / (needed - 1)).min(problems),
        None => 0,
    };
    Some(format!(
        "{start}: with typical noise, that can prove a 50% slowdown in up to {} of them, a 10% slowdown in {}, or a 5% slowdown in {}",
        provable(0.5),
        provable(0.1),
        provable(0.05)
    ))
}
