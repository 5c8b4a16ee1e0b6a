//! The results of a run.

use std::io::Write;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::{Value, json};

use super::json::{self, Streamed};
use super::{Case, CaseResult, Cell, Chart, Document, Summary, Table, names, terminal, units};
use crate::client::{Per, Status};
use crate::problem::Spec;
use crate::process::shell_quote;
use crate::store::{Measured, Origin, Results, Run};
use crate::text::counted;

/// The summary's closing notes name at most this many failures.
const MOST_NOTED: usize = 20;

pub struct ResultsReport<'a> {
    pub results: &'a Results,
    /// Present for perfctl's own runs.
    pub run: Option<&'a Run>,
    /// Problems with launches still to make.
    pub unfinished: usize,
}

/// The keys that say what a row is about.
pub fn identity(row: &Measured) -> Value {
    let problem = &row.problem;
    json!({"id": problem.id, "key": problem.key, "kind": problem.kind(), "fields": problem.spec.fields(), "args": problem.args, "part": row.part})
}

/// The speed as a share of what AMD publishes for this very product.
pub fn share_of_peak(row: &Measured, origin: &Origin) -> Cell {
    let peak = origin
        .gpu
        .as_ref()
        .filter(|_| row.is_measured() && crate::client::of(&row.problem.spec).needs_gpu());
    let peak =
        peak.and_then(|gpu| crate::machine::peak::published(gpu, row.problem.work()?.precision));
    Cell::number(peak.and_then(|peak| Some(row.gflops()? * 1e9 / peak)), units::percent)
}

pub fn names_of<'a>(rows: impl Iterator<Item = &'a Measured>) -> Vec<String> {
    names::of(rows.map(|row| (&row.problem, row.part.as_deref())))
}

/// Adds a column for each field that any row has, so that a spreadsheet can sort and pivot on them.
pub fn add_field_columns<'a>(table: &mut Table, rows: impl Iterator<Item = &'a Measured> + Clone) {
    let fields = |row: &Measured| names::flat_fields(row.problem.spec.fields());
    let columns: IndexSet<String> =
        rows.clone().flat_map(|row| fields(row).into_iter().map(|(name, _)| name)).collect();
    for (cells, row) in table.rows.iter_mut().zip(rows) {
        let fields = fields(row);
        cells.extend(columns.iter().map(|name| Cell::from(fields.get(name))));
    }
    let renamed: Vec<_> = columns
        .into_iter()
        .map(|name| if table.columns.contains(&name) { format!("fields.{name}") } else { name })
        .collect();
    table.columns.extend(renamed);
}

/// The run's own command line, narrowed to these problems.
pub fn rerun_command<'a>(run: &Run, rows: impl Iterator<Item = &'a Measured>) -> String {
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

impl ResultsReport<'_> {
    fn table(&self, names: &[String], most_rows: usize) -> Table {
        // Where an application's time goes, when its calls are known.
        let weight = |row: &Measured| {
            Some(row.calls? as f64 * row.median_ns().filter(|_| row.is_measured())?)
        };
        let total: f64 = self.results.rows.iter().filter_map(weight).sum();
        let mut rows: Vec<_> = self
            .results
            .rows
            .iter()
            .zip(names)
            .map(|(row, name)| (row, name, weight(row)))
            .collect();
        rows.retain(|(row, ..)| row.status != Status::Skipped);
        rows.sort_by(|a, b| b.2.unwrap_or(0.0).total_cmp(&a.2.unwrap_or(0.0)));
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
        table.unbuilt = rows.len().saturating_sub(most_rows);
        for (row, name, weight) in rows.into_iter().take(most_rows) {
            let trusted = |value: Option<f64>| value.filter(|_| row.is_measured());
            let per = if row.per() == Per::Instruction { "/inst" } else { "" };
            table.rows.push(vec![
                row.problem.id.short().into(),
                name.as_str().into(),
                Cell::number(trusted(row.median_ns()), |ns| units::time(ns) + per),
                Cell::number(trusted(row.spread()), |spread| {
                    format!("±{}", units::percent(spread))
                }),
                (row.is_measured() && row.launches.len() > 1)
                    .then(|| Chart::Launches { base: Vec::new(), new: row.launch_medians() })
                    .into(),
                Cell::number(trusted(row.gflops()), units::figure),
                share_of_peak(row, &self.results.origin),
                Cell::exact(row.calls.map(|calls| calls as f64)),
                Cell::number(weight.map(|weight| weight / total), units::percent),
                (!row.is_measured()).then(|| row.status.word()).into(),
                row.facts()
                    .filter(|_| row.problem.kind() == "tensile")
                    .and_then(|facts| facts.solution_name.as_deref())
                    .map(|name| name.find("MT").map_or(name, |tile| &name[tile..]))
                    .into(),
            ]);
        }
        table.without_empty_columns()
    }

    fn notes(&self, names: &[String]) -> Vec<String> {
        let mut skips: IndexMap<&str, usize> = IndexMap::new();
        for row in self.results.rows.iter().filter(|row| row.status == Status::Skipped) {
            *skips.entry(row.reason.as_deref().unwrap_or_default()).or_default() += 1;
        }
        let mut notes: Vec<_> =
            skips.into_iter().map(|(reason, count)| format!("Skipped {count}: {reason}")).collect();
        notes.extend(self.run.map(|run| format!("Saved in {}", run.shown().display())));
        let failed: Vec<_> =
            self.results.rows.iter().zip(names).filter(|(row, _)| row.status.fails_run()).collect();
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
        if let Some(run) = self.run.filter(|_| !failed.is_empty()) {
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

    fn summary_of(&self, most_rows: usize) -> Summary {
        let names = names_of(self.results.rows.iter());
        let counts = [
            (self.results.count(|status| status == Status::Ok), "ok"),
            (self.results.count(|status| status == Status::Skipped), "skipped"),
            (self.results.count(Status::fails_run), "failed"),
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

    fn title(&self) -> String {
        let origin = &self.results.origin;
        if self.results.rows.iter().all(|row| matches!(row.problem.spec, Spec::Cpu(_)))
            && !self.results.rows.is_empty()
        {
            return format!(
                "Measured on the host CPU ({}), not on a GPU",
                origin.cpu.as_deref().unwrap_or("unknown model")
            );
        }
        let named = self.results.rows.iter().find_map(|row| row.facts()?.device_name.clone());
        match (origin.arch.is_some() || origin.device_name.is_some())
            .then(|| origin.device())
            .or(named)
        {
            Some(device) => format!("Measured on {device}"),
            None => format!("Results in {}", origin.path.display()),
        }
    }
}

impl Document for ResultsReport<'_> {
    fn json(&self, out: &mut dyn Write) -> Result<()> {
        #[derive(Serialize)]
        struct Body<R> {
            #[serde(flatten)]
            head: Value,
            results: R,
        }
        let entry = |row: &Measured| {
            let launch = |launch: &crate::store::Timing| {
                let ns: Vec<_> = launch
                    .ns
                    .iter()
                    .map(|ns| {
                        if ns.fract() == 0.0 && *ns < 1e15 { json!(*ns as u64) } else { json!(ns) }
                    })
                    .collect();
                json!({"device": launch.device, "host": launch.host, "ns": ns})
            };
            let mut entry = identity(row);
            entry["calls"] = row.calls.unwrap_or(1).into();
            entry["status"] = json!(row.status);
            entry["reason"] = json!(row.reason);
            entry["per"] = json!(row.per());
            entry["median_ns"] = row.median_ns().into();
            entry["spread"] = row.spread().into();
            entry["gflops"] = row.gflops().into();
            entry["facts"] = json!(row.facts());
            entry["launches"] = row.launches.iter().map(launch).collect();
            entry
        };
        let origin = &self.results.origin;
        let head = json!({"run_dir": origin.path.to_string_lossy(), "arch": origin.arch, "commit": origin.commit, "complete": self.unfinished == 0});
        json::write(out, Body { head, results: Streamed::new(self.results.rows.iter().map(entry)) })
    }

    fn summary(&self) -> Summary {
        self.summary_of(usize::MAX)
    }

    fn text(&self, out: &mut dyn Write, width: Option<u16>) -> Result<()> {
        terminal::write(&self.summary_of(terminal::MAX_ROWS), out, width)
    }

    fn records(&self) -> Table {
        let rows = &self.results.rows;
        let mut table = Table::new([
            "id",
            "key",
            "kind",
            "problem",
            "part",
            "status",
            "reason",
            "per",
            "median_ns",
            "spread",
            "gflops",
            "launches",
            "calls",
        ]);
        for (row, name) in rows.iter().zip(names_of(rows.iter())) {
            table.rows.push(vec![
                row.problem.id.to_string().into(),
                row.problem.key.to_string().into(),
                row.problem.kind().into(),
                name.into(),
                row.part.as_deref().into(),
                row.status.word().into(),
                row.reason.as_deref().into(),
                (&json!(row.per())).into(),
                Cell::exact(row.median_ns()),
                Cell::exact(row.spread()),
                Cell::exact(row.gflops()),
                Cell::count(row.launches.len()),
                Cell::exact(Some(row.calls.unwrap_or(1) as f64)),
            ]);
        }
        add_field_columns(&mut table, rows.iter());
        table
    }

    fn cases(&self) -> Vec<Case> {
        let case = |(row, name): (&Measured, String)| Case {
            group: row.problem.kind().to_owned(),
            name: format!("{name} [{}]", row.problem.id.short()),
            result: match row.status {
                Status::Ok => CaseResult::Passed,
                Status::Skipped => CaseResult::Skipped,
                _ => CaseResult::Failed,
            },
            message: row
                .reason
                .as_deref()
                .map(str::to_owned)
                .or(row.median_ns().map(units::time))
                .unwrap_or_default(),
        };
        self.results.rows.iter().zip(names_of(self.results.rows.iter())).map(case).collect()
    }
}
