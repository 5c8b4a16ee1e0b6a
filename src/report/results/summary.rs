//! A run's results for people: the table, the counts and what to do about failures.

use indexmap::{IndexMap, IndexSet};

use super::{Line, ResultsReport};
use crate::clients::{Per, Status};
use crate::problem::Spec;
use crate::process::shell_quote;
use crate::report::subject::names_of;
use crate::report::{Cell, Chart, Summary, Table, units};
use crate::store::{Measured, Run};
use crate::text::counted;

/// The closing notes name at most this many failures.
const MOST_NOTED: usize = 20;

impl ResultsReport<'_> {
    pub(super) fn summary_of(&self, most_rows: usize) -> Summary {
        let names = names_of(self.subjects());
        let counts = [
            (self.count(|status| status == Status::Ok), "ok"),
            (self.count(|status| status == Status::Skipped), "skipped"),
            (self.count(Status::fails_run), "failed"),
        ];
        let counts: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| format!("{count} {word}"))
            .collect();
        let incomplete = format!(
            "This run is incomplete: {} still to finish.",
            counted(self.unfinished, "problem")
        );
        Summary {
            title: self.title(),
            verdict: if counts.is_empty() {
                "Nothing was measured".to_owned()
            } else {
                counts.join(", ")
            },
            warnings: Vec::from_iter((self.unfinished > 0).then_some(incomplete)),
            tables: vec![self.table(&names, most_rows)],
            notes: self.notes(&names),
            ..Summary::default()
        }
    }

    fn count(&self, wanted: impl Fn(Status) -> bool) -> usize {
        self.statuses().filter(|status| wanted(*status)).count()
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
        let failed: Vec<_> =
            self.subjects().zip(names).filter(|(row, _)| row.status.fails_run()).collect();
        for (row, name) in failed.iter().take(MOST_NOTED) {
            notes.push(format!(
                "{} {} {name}: {}",
                row.status.word().to_uppercase(),
                row.problem.id.short(),
                row.reason.as_deref().unwrap_or_default()
            ));
            notes.extend(row.log.as_ref().map(|log| format!("  log: {}", log.display())));
        }
        if failed.len() > MOST_NOTED {
            notes.push(format!(
                "… and {} more; --format csv has every reason",
                failed.len() - MOST_NOTED
            ));
        }
        if let Some(run) = self.run().filter(|_| !failed.is_empty()) {
            let dir = shell_quote(&run.shown().to_string_lossy());
            notes.push(format!(
                "To retry what failed in this run: perfctl resume {dir} --retry-failed"
            ));
            if failed.len() <= MOST_NOTED && run.manifest.is_of_suite_or_run() {
                notes.push(format!(
                    "After a rebuild, to run just that: {}",
                    rerun_command(run, failed.iter().map(|(row, _)| *row))
                ));
            }
        }
        notes
    }
}

/// The run's own command line, narrowed to these problems.
fn rerun_command<'a>(run: &Run, rows: impl Iterator<Item = &'a Measured>) -> String {
    let ids: IndexSet<String> = rows.map(|row| row.problem.id.short()).collect();
    let command = &run.manifest.command;
    let (own, clients) =
        command.split_at(command.iter().position(|word| word == "--").unwrap_or(command.len()));
    let is_filter =
        |at: usize| own[at].starts_with("--filter") || at > 0 && own[at - 1] == "--filter";
    let kept = (0..own.len()).filter(|at| !is_filter(*at)).map(|at| own[at].clone());
    let filter = ["--filter".to_owned(), Vec::from_iter(ids).join(",")];
    let words: Vec<_> =
        kept.chain(filter).chain(clients.iter().cloned()).map(|word| shell_quote(&word)).collect();
    format!("perfctl {}", words.join(" "))
}
