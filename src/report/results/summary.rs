//! A run's results for people: the table, the counts and what to do about failures.

use indexmap::IndexMap;

use super::{Line, ResultsReport};
use crate::clients::{Per, Status};
use crate::problem::Spec;
use crate::report::rerun::{self, Failure};
use crate::report::subject::names_of;
use crate::report::{Cell, Chart, Summary, Table, units};

impl ResultsReport<'_> {
    pub(super) fn summary_of(&self, most_rows: usize) -> Summary {
        let names = names_of(self.subjects());
        Summary {
            title: self.title(),
            tables: vec![self.table(&names, most_rows)],
            notes: self.notes(&names),
            ..Summary::default()
        }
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

    fn table(&self, names: &[String], most_rows: usize) -> Table {
        let total: f64 = self.lines.iter().filter_map(Line::weight).sum();
        let mut lines: Vec<_> =
            self.lines.iter().zip(names).map(|(line, name)| (line, name, line.weight())).collect();
        lines.retain(|(line, ..)| line.subject.status != Status::Skipped);
        lines.sort_by(|a, b| b.2.unwrap_or(0.0).total_cmp(&a.2.unwrap_or(0.0)));
        let mut table = Table::new([
            "id",
            "problem",
            "time",
            "spread",
            "each launch",
            "GFLOP/s",
            "of peak",
            "calls",
            "share",
            "status",
            "winner",
        ]);
        table.unbuilt = lines.len().saturating_sub(most_rows);
        for (line, name, weight) in lines.into_iter().take(most_rows) {
            let row = &line.subject;
            let trusted = |value: Option<f64>| value.filter(|_| line.is_measured);
            let per = if row.per() == Per::Instruction { "/inst" } else { "" };
            table.rows.push(vec![
                row.problem.id.short().into(),
                name.as_str().into(),
                Cell::number(trusted(line.median_ns()), |ns| units::time(ns) + per),
                Cell::number(trusted(line.spread()), |spread| {
                    format!("±{}", units::percent(spread))
                }),
                (line.is_measured && line.launch_medians.len() > 1)
                    .then(|| Chart::Launches {
                        base: Vec::new(),
                        new: line.launch_medians.to_vec(),
                    })
                    .into(),
                Cell::number(trusted(line.gflops), units::figure),
                Cell::number(line.share_of_peak, units::percent),
                Cell::exact(row.calls.map(|calls| calls as f64)),
                Cell::number(weight.map(|weight| weight / total), units::percent),
                (!line.is_measured).then(|| row.status.word()).into(),
                line.winner.as_deref().into(),
            ]);
        }
        table.without_empty_columns()
    }

    fn notes(&self, names: &[String]) -> Vec<String> {
        let mut skips: IndexMap<&str, usize> = IndexMap::new();
        for row in self.subjects().filter(|row| row.status == Status::Skipped) {
            *skips.entry(row.reason.as_deref().unwrap_or_default()).or_default() += 1;
        }
        let mut notes: Vec<_> =
            skips.into_iter().map(|(reason, count)| format!("Skipped {count}: {reason}")).collect();
        notes.extend(self.run().map(|run| format!("Saved in {}", run.shown().display())));
        let mut failures = Vec::new();
        for (row, name) in self.subjects().zip(names) {
            if row.status.fails_run() {
                let reason = row.reason.as_deref().unwrap_or_default();
                failures.push(Failure { row, name, reason });
            }
        }
        notes.extend(rerun::failure_notes(&failures));
        let Some(run) = self.run().filter(|_| !failures.is_empty()) else { return notes };
        let resume = run.resume_command();
        notes.push(format!("To retry what failed in this run: {resume} --retry-failed"));
        if let Some(ids) = rerun::id_filter(failures.iter().map(|failure| failure.row))
            && run.manifest.is_of_suite_or_run()
        {
            let command = rerun::command(&run.manifest.command, &["--filter", &ids]);
            notes.push(format!("After a rebuild, to run just that: {command}"));
        }
        notes
    }
}
