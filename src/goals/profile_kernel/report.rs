//! The kernels that each problem ran under a profiler.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::json;

use super::counters;
use super::kernels::Kernel;
use super::profiler::Profiler;
use crate::clients::Status;
use crate::outcome::Conclusion;
use crate::problem::{Problem, label};
use crate::report::{Cell, Columns, List, Report, results, units};
use crate::text::{counted, excerpt};

pub struct Profile {
    pub problem: Problem,
    pub dir: PathBuf,
    pub status: Status,
    pub reason: Option<String>,
    pub kernels: Vec<Kernel>,
}

/// A row of the table.
struct KernelOfProblem {
    problem: String,
    kernel: Kernel,
    /// The time of all the problem's kernels.
    problem_ns: f64,
}

pub fn report(profiler: &Profiler, profiles: Vec<Profile>, unfinished: usize) -> Report<'static> {
    let mut counter_names = BTreeSet::new();
    let mut rows = Vec::new();
    let mut notes = Vec::new();
    let names = label::of(profiles.iter().map(|profile| (&profile.problem, None)));
    for (profile, name) in profiles.iter().zip(names) {
        let problem_ns = profile.kernels.iter().map(|kernel| kernel.total_ns).sum();
        for kernel in &profile.kernels {
            counter_names.extend(kernel.counters.names());
            rows.push(KernelOfProblem {
                problem: name.clone(),
                kernel: kernel.clone(),
                problem_ns,
            });
        }
        notes.push(match &profile.reason {
            Some(reason) => format!("{} {name}: {reason}", profile.status.word().to_uppercase()),
            None => format!("The profiler's files for {name}: {}", profile.dir.display()),
        });
    }
    let averaged = Vec::from_iter(counter_names.iter().filter(|name| !counters::is_count(name)));
    let report = Report {
        values: json!({
            "profiler": profiler.tool,
            "profiler_version": profiler.version.map(|version| version.to_string()),
            "averaged_counters": averaged,
        }),
        title: "These times are the profiler's; do not compare them with those of other runs"
            .to_owned(),
        notes,
        ..conclusion(&profiles, unfinished).into()
    };
    report
        .with(List::new(rows, table_columns(&counter_names)))
        .with(List::new(profiles, profile_columns()).in_json("profiles"))
}

fn conclusion(profiles: &[Profile], unfinished: usize) -> Conclusion {
    let statuses = profiles.iter().map(|profile| profile.status);
    let profiled = statuses.clone().filter(|status| *status == Status::Ok).count();
    let problems = counted(profiles.len() + unfinished, "problem");
    let incomplete = if unfinished > 0 { "; incomplete" } else { "" };
    let headline = format!("{profiled} of {problems} profiled{incomplete}");
    Conclusion { headline, ..results::conclusion_of(statuses, unfinished) }
}

fn profile_columns() -> Columns<'static, Profile> {
    let mut of_kernel = Columns::<Kernel>::of_fields();
    of_kernel.data("l2_hit_rate", |kernel| kernel.counters.l2_hit_rate());
    let mut columns = Columns::<Profile>::default();
    columns.data("id", |profile| json!(profile.problem.id));
    columns.data("kind", |profile| profile.problem.kind());
    columns.data("fields", |profile| profile.problem.spec.fields());
    columns.data("status", |profile| json!(profile.status));
    columns.data("reason", |profile| profile.reason.clone());
    columns.data("dir", |profile| profile.dir.display().to_string());
    columns.nested("kernels", |profile| &profile.kernels, of_kernel);
    columns
}

fn table_columns(counter_names: &BTreeSet<&str>) -> Columns<'static, KernelOfProblem> {
    let count = |count: Option<u64>| Cell::exact(count.map(|count| count as f64));
    let shape = |sizes: &[u64]| Vec::from_iter(sizes.iter().map(u64::to_string)).join("x");
    let timed_ns = |kernel: &Kernel| (kernel.calls > 0).then_some(kernel.total_ns);
    let mut columns = Columns::<KernelOfProblem>::default();
    columns.view("problem", |row| row.problem.clone());
    columns.view("kernel", |row| excerpt(&row.kernel.name, 100));
    columns.view("calls", move |row| count(Some(row.kernel.calls)));
    columns.view_number(
        "mean time",
        move |row| Some(timed_ns(&row.kernel)? / row.kernel.calls as f64),
        units::time,
    );
    columns.view_number(
        "share",
        move |row| Some(timed_ns(&row.kernel)? / row.problem_ns),
        units::percent,
    );
    columns.view("VGPRs", move |row| count(row.kernel.vgpr));
    columns.view("AGPRs", move |row| count(row.kernel.agpr));
    columns.view("SGPRs", move |row| count(row.kernel.sgpr));
    columns.view("LDS", move |row| count(row.kernel.lds_bytes));
    columns.view("scratch", move |row| count(row.kernel.scratch_bytes));
    columns.view("workgroup", move |row| shape(&row.kernel.workgroup));
    columns.view("grid", move |row| shape(&row.kernel.grid));
    columns.view_number("L2 hits", |row| row.kernel.counters.l2_hit_rate(), units::percent);
    for &name in counter_names {
        let how = if counters::is_count(name) { "total" } else { "mean" };
        let name = name.to_owned();
        columns.view(format!("{name} ({how})").as_str(), move |row| {
            Cell::exact(row.kernel.counters.value(&name))
        });
    }
    columns
}
