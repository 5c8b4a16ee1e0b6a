//! What failed or was skipped in a run, and what to do about it.

use indexmap::IndexMap;

use super::line::Line;
use crate::clients::Status;
use crate::report::rerun::{self, Failure};
use crate::report::{NextCommand, Report, units};
use crate::store::Run;
use crate::text::counted;

pub fn add_notes(report: &mut Report, lines: &[Line], run: Option<&Run>) {
    let mut skips: IndexMap<&str, usize> = IndexMap::new();
    let mut failures = Vec::new();
    for Line { subject: row, label, .. } in lines {
        let reason = row.reason.as_deref().unwrap_or_default();
        if row.status == Status::Skipped {
            *skips.entry(reason).or_default() += 1;
        } else if row.status.fails_run() {
            failures.push(Failure { row, name: label, reason });
        }
    }
    report.notes = rerun::failure_notes(&failures);
    for (reason, count) in skips {
        report.notes.push(format!("Skipped {count}: {reason}"));
    }
    let slow =
        Vec::from_iter(lines.iter().filter_map(|line| Some((line.slow_lookup_ns()?, &line.label))));
    if let Some((ns, worst)) = slow.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
        report.findings.push(format!(
            "For {}, the library takes longer to choose a solution than to run it: up to {}, for {worst}. PyTorch pays that at every call.",
            counted(slow.len(), "GEMM"),
            units::time(*ns)
        ));
    }
    let Some(run) = run else { return };
    if let Some(arch) = &run.manifest.arch {
        let timed = lines.iter().filter(|line| line.is_measured);
        let problems = timed.map(|line| &line.subject.problem);
        report.notes.extend(crate::problem::cache::note(problems, arch));
    }
    report.notes.push(format!("Saved in {}", run.shown().display()));
    if failures.is_empty() {
        return;
    }
    if failures.iter().any(|failure| failure.row.status != Status::Wrong) {
        let retry = format!("{} --retry-failed", run.resume_command());
        report.commands.push(NextCommand::new("To retry what failed in this run", retry));
    }
    if let Some(ids) = rerun::id_filter(failures.iter().map(|failure| failure.row))
        && run.manifest.is_of_suite_or_run()
    {
        let line = rerun::command(&run.manifest.command, &["--filter", &ids]);
        report.commands.push(NextCommand::new("After a rebuild, to run just that", line));
    }
}
