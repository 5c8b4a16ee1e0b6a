//! A run's results for people: the table, the counts and what to do about failures.

use std::cmp::Ordering;

use indexmap::IndexMap;

use super::columns::columns;
use super::{Line, ResultsReport, plots};
use crate::clients::Status;
use crate::problem::Spec;
use crate::report::rerun::{self, Failure};
use crate::report::{Extent, Highlights, NextCommand, Summary, units};

impl ResultsReport<'_> {
    pub(super) fn summary_of(&self, extent: Extent) -> Summary {
        let lines = self.ranked_lines();
        let mut table = columns(self.total_weight()).table(lines.iter().copied(), extent);
        table.highlights = highlights(&lines);
        let mut summary = Summary {
            title: self.title(),
            findings: Vec::from_iter(self.time_to_win(&lines)),
            tables: vec![table],
            ..Summary::default()
        };
        self.add_notes(&mut summary);
        if extent == Extent::Whole {
            summary.plots = plots::of(&lines);
        }
        summary
    }

    /// Failures, then a workload's GEMMs by the time to win back or else by their time. Other
    /// problems keep the suite's order.
    fn ranked_lines(&self) -> Vec<&Line> {
        let mut ranked = Vec::new();
        for line in self.lines.iter().filter(|line| line.subject.status != Status::Skipped) {
            let failed = f64::from(line.subject.status.fails_run());
            let rank = [Some(failed), line.recoverable_ns(), line.weight()];
            ranked.push((rank.map(Option::unwrap_or_default), line));
        }
        ranked.sort_by(|(a, _), (b, _)| b.partial_cmp(a).unwrap_or(Ordering::Equal));
        ranked.into_iter().map(|(_, line)| line).collect()
    }

    fn time_to_win(&self, ranked: &[&Line]) -> Option<String> {
        const FIRST: usize = 3;
        let gains = Vec::from_iter(ranked.iter().filter_map(|line| line.recoverable_ns()));
        let share = |gains: &[f64]| units::percent(gains.iter().sum::<f64>() / self.total_weight());
        if gains.is_empty() || self.total_weight() <= 0.0 {
            return None;
        }
        let mut finding =
            format!("Kernels at the roofline would save {} of the time", share(&gains));
        if gains.len() > FIRST {
            finding += &format!(", and {} in the first {FIRST} problems", share(&gains[..FIRST]));
        }
        Some(finding + ". Real kernels save less.")
    }

    fn title(&self) -> String {
        let origin = &self.origin;
        if self.subjects().all(|row| matches!(row.problem.spec, Spec::Cpu(_)))
            && !self.lines.is_empty()
        {
            return format!(
                "Measured on the host CPU ({}), not on a GPU",
                origin.cpu.as_deref().unwrap_or("unknown model")
            );
        }
        let known =
            (origin.arch.is_some() || origin.device_name.is_some()).then(|| origin.device());
        match known.as_ref().or(self.named_device.as_ref()) {
            Some(device) => format!("Measured on {device}"),
            None => format!("Results in {}", origin.path.display()),
        }
    }

    fn add_notes(&self, summary: &mut Summary) {
        let mut skips: IndexMap<&str, usize> = IndexMap::new();
        let mut failures = Vec::new();
        for Line { subject: row, label, .. } in &self.lines {
            let reason = row.reason.as_deref().unwrap_or_default();
            if row.status == Status::Skipped {
                *skips.entry(reason).or_default() += 1;
            } else if row.status.fails_run() {
                failures.push(Failure { row, name: label, reason });
            }
        }
        summary.notes = rerun::failure_notes(&failures);
        for (reason, count) in skips {
            summary.notes.push(format!("Skipped {count}: {reason}"));
        }
        let Some(run) = self.run() else { return };
        if let Some(arch) = &run.manifest.arch {
            let timed = self.lines.iter().filter(|line| line.is_measured);
            let problems = timed.map(|line| &line.subject.problem);
            summary.notes.extend(crate::problem::cache::note(problems, arch));
        }
        summary.notes.push(format!("Saved in {}", run.shown().display()));
        if failures.is_empty() {
            return;
        }
        if failures.iter().any(|failure| failure.row.status != Status::Wrong) {
            let retry = format!("{} --retry-failed", run.resume_command());
            summary.commands.push(NextCommand::new("To retry what failed in this run", retry));
        }
        if let Some(ids) = rerun::id_filter(failures.iter().map(|failure| failure.row))
            && run.manifest.is_of_suite_or_run()
        {
            let line = rerun::command(&run.manifest.command, &["--filter", &ids]);
            summary.commands.push(NextCommand::new("After a rebuild, to run just that", line));
        }
    }
}

fn highlights(ranked: &[&Line]) -> Option<Highlights> {
    let first = ranked.first()?;
    let failed = ranked.iter().take_while(|line| line.subject.status.fails_run()).count();
    let (title, count) = if failed > 0 {
        ("Failed", failed)
    } else if first.recoverable_ns().is_some() {
        ("The most time to win back", ranked.len())
    } else if first.weight().is_some() {
        ("The most time", ranked.len())
    } else {
        return None;
    };
    Some(Highlights { title: title.to_owned(), rows: Vec::from_iter(0..count) })
}
