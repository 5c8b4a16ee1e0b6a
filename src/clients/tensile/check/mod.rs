//! Finds what Tensile would refuse, which is an error, or silently ignore, which is a warning.

mod checker;
mod parameters;
mod settings;
mod sizes;
mod types;

use std::cmp::min_by_key;

use serde_json::Value;

use super::{Dialect, ProblemType, Target, config};
pub use checker::Finding;
use checker::{Checker, Place};

const RETIRED: &[&str] = &[
    "InitialSolutionParameters",
    "BenchmarkForkParameters",
    "JoinParameters",
    "BenchmarkJoinParameters",
];

/// Without a dialect, the config is checked as the one that it fits best.
pub fn check(
    config: &Value,
    dialect: Option<Dialect>,
    named: Option<Target>,
) -> (Dialect, Vec<Finding>) {
    let target = named.or(config::target_of(config));
    let checked = |dialect| {
        let is_target_named = named.is_some();
        let mut checker = Checker { dialect, target, is_target_named, findings: Vec::new() };
        check_config(&mut checker, &Place::root(config));
        (dialect, checker.findings)
    };
    if let Some(dialect) = dialect.or(config::is_for_lite5(config).then_some(Dialect::Lite5)) {
        return checked(dialect);
    }
    let misfit = |(_, findings): &(Dialect, Vec<Finding>)| {
        (findings.iter().filter(|finding| finding.is_error).count(), findings.len())
    };
    let classic = checked(Dialect::Classic);
    let lite5 = checked(Dialect::Lite5);
    if target.is_some_and(|target| target.oldest_dialect() == Dialect::Lite5) {
        return min_by_key(lite5, classic, misfit);
    }
    let older = min_by_key(classic, checked(Dialect::Lite4), misfit);
    // lite5 forgives unknown names, so it must know more of the config, not just object less.
    if lite5.1.len() < older.1.len() { lite5 } else { older }
}

fn check_config(checker: &mut Checker, root: &Place) {
    if root.value.get("ProblemType").is_some() {
        return checker.warn(root, "this is the alternate format, which is not checked; Tensile needs --alternate-format for it");
    }
    settings::check(checker, root);
    let problems = root.key("BenchmarkProblems");
    if problems.items().is_empty() {
        checker.add(
            problems.value.is_object(),
            &problems,
            "there is nothing to tune; list [problem type, group] pairs under BenchmarkProblems",
        );
    }
    for problem in problems.items() {
        let Some(kind) = problem.value[0].as_object().cloned().map(ProblemType) else {
            checker.error(&problem, "expected a list of a problem type and then its groups");
            continue;
        };
        let parts = problem.items();
        types::check(checker, &parts[0], &kind);
        for group in &parts[1..] {
            check_group(checker, group, &kind);
        }
        if parts.len() == 1 {
            let why = "the problem type has no group, and so no sizes; add one after it";
            checker.warn(&parts[0], why);
        }
    }
}

fn check_group(checker: &mut Checker, group: &Place, kind: &ProblemType) {
    let others = [sizes::FINAL, "CustomKernels", "InternalSupportParams"];
    checker.keys(group, &|_| [RETIRED, &config::PARAMETER_LISTS, &others].concat());
    for name in RETIRED.iter().filter(|name| !group.value[name].is_null()) {
        checker.error(&group.key(name), format!("{name} is no longer supported; move its parameters to ForkParameters and leave it empty"));
    }
    parameters::check(checker, group, kind);
    sizes::check(checker, group, kind);
}
