//! A scan's findings, each with a command that shows it.

use indexmap::IndexMap;
use serde_json::json;

use super::evidence::sizes_of;
use super::findings::{self, Finding, Kind};
use super::plots;
use super::settings::Scan;
use super::strategy::Scanner;
use crate::clients::{self, Asked, Build, Family, Library, Request, Status};
use crate::machine::peak;
use crate::outcome::{Conclusion, Outcome};
use crate::problem::matmul::SolutionIndex;
use crate::problem::{Problem, Role, Spec};
use crate::report::perfctl_command;
use crate::report::{
    Case, CaseResult, Column, Columns, Highlights, List, NextCommand, Report, units,
};
use crate::store::Run;
use crate::text::counted;

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Wrong => "wrong answer",
            Self::NoSolution => "unsolved region",
            Self::Cliff => "cliff",
            Self::Untuned => "untuned region",
            Self::SlowLookup => "slow look-up",
        }
    }
}

pub fn of(scan: &Scan, run: &Run, scanner: &Scanner) -> Report<'static> {
    let findings = findings::all(scan, scanner);
    let timed = scanner.evidence.iter().filter(|own| own.ns.is_some()).count();
    let surveyed = scanner.evidence.iter().filter(|own| own.is_surveyed).count();
    let mut report = Report {
        conclusion: Some(conclusion(scan, scanner, &findings, timed)),
        title: "Where the library is weak, worst first".to_owned(),
        values: json!({"run_dir": run.dir.to_string_lossy(), "asked": scan.asked, "timed": timed, "surveyed": surveyed}),
        notes: vec![format!("Every solution was tried at {}.", counted(surveyed, "size"))],
        ..Report::default()
    };
    if run.manifest.gpus.first().and_then(peak::bandwidth).is_none() {
        report.warnings.push(
            "This GPU's peak speeds are not known, so no region is called untuned.".to_owned(),
        );
    }
    report.notes.push(format!("Saved in {}", run.shown().display()));
    let rows =
        Vec::from_iter(findings.iter().map(|finding| (finding.clone(), command(run, finding))));
    for (number, (_, command)) in (1..).zip(&rows) {
        let commands = if number == 1 { &mut report.commands } else { &mut report.row_commands };
        commands.push(NextCommand::new(format!("To show finding {number}"), command.clone()));
    }

    let is_tunable = run.manifest.build.opening(Family::HipBlasLt).is_some();
    if is_tunable && findings.iter().any(|finding| finding.kind == Kind::Cliff) {
        let dir = run.shown().to_string_lossy();
        let mut words = vec!["tune", "hipblaslt", &dir, "-o", "tuning.txt"];
        let places = Vec::from_iter(
            run.manifest.build.dirs.iter().map(|dir| crate::text::as_typed(dir).to_string_lossy()),
        );
        words.extend(places.iter().flat_map(|place| ["--build-dir", place]));
        report.commands.push(NextCommand::new("To mend the cliffs", perfctl_command(words)));
    }
    let worst = Highlights::new("The worst", 0..findings.len());
    let plots = plots::of(scan, scanner, &findings);
    let list = List::new(
        (1..).zip(rows).map(|(number, (finding, command))| Row { number, finding, command }),
        columns(),
    );
    report.with(
        list.highlighted(worst)
            .in_json("findings")
            .in_csv()
            .in_junit(Row::case)
            .plotted(move |_| plots.clone()),
    )
}

fn conclusion(scan: &Scan, scanner: &Scanner, findings: &[Finding], timed: usize) -> Conclusion {
    let mut counts: IndexMap<&str, usize> = IndexMap::new();
    for finding in findings {
        *counts.entry(finding.kind.noun()).or_default() += 1;
    }
    let mut found =
        Vec::from_iter(counts.into_iter().map(|(noun, count)| counted(count, noun))).join(", ");
    if found.is_empty() {
        found = "nothing weak".to_owned();
    }
    let is_wrong = findings.iter().any(|finding| finding.kind == Kind::Wrong);
    let outcome = if is_wrong { Outcome::Failed } else { Outcome::Pass };
    let wrong = if is_wrong { "" } else { ", no wrong answer" };
    let headline =
        format!("{found}{wrong}; asked about {}, and timed {timed}", counted(scan.asked, "size"));
    let mut conclusion = Conclusion::new(outcome, scanner.is_finished, headline);
    if !scanner.is_finished {
        conclusion.mark_incomplete("The scan stopped before it had confirmed all that it saw.");
    }
    if timed == 0 && findings.is_empty() {
        conclusion.worsen(Outcome::Undecided, "No size was timed.");
    }
    let mut broken = Vec::new();
    for (job, evidence) in scanner.evidence.iter().enumerate() {
        if let Some((Status::Failed | Status::Timeout, reason, _)) = &evidence.fault {
            broken.push(format!("{}: {reason}", scanner.size(job).problem().title()));
        }
    }
    if let Some(first) = broken.first() {
        conclusion.worsen(
            Outcome::Undecided,
            format!("{} did not run, such as {first}.", counted(broken.len(), "size")),
        );
    }
    for gap in &scan.gaps {
        conclusion.worsen(Outcome::Undecided, gap);
    }
    conclusion
}

/// With the default, and then with the solution that the finding names.
fn command(run: &Run, finding: &Finding) -> String {
    let mut lines = Vec::new();
    if finding.kind == Kind::SlowLookup {
        lines.push(own_command(run, &finding.worst.spec));
    }
    let solutions = match finding.kind {
        Kind::Cliff => vec![None, finding.solution],
        _ => vec![finding.solution],
    };
    lines.extend(solutions.into_iter().filter_map(|solution| command_with(run, finding, solution)));
    lines.dedup();
    lines.join("; ")
}

fn command_with(run: &Run, finding: &Finding, solution: Option<SolutionIndex>) -> Option<String> {
    let problem: Problem = finding
        .worst
        .edited(|spec| {
            if let Spec::Matmul(gemm) = spec {
                gemm.solution_index = solution;
                gemm.verify = finding.kind == Kind::Wrong;
            }
            Ok(())
        })
        .ok()?;
    if run.manifest.build.opening(Family::CuBlasLt).is_some() {
        return Some(own_command(run, &problem.spec));
    }
    let request = Request {
        spec: &problem.spec,
        build: &Build::default(),
        args: &[],
        stem: "".as_ref(),
        arch: run.manifest.arch.as_ref(),
        generate_only: false,
        checked_before: false,
        asked: Asked::Time,
        wanted_solution: None,
    };
    Some(clients::of(&problem.spec).process(&request).ok()?.shell_line())
}

/// hipblaslt-bench does not time the look-up, and cuBLASLt has no such program.
fn own_command(run: &Run, spec: &Spec) -> String {
    let mut words = vec!["run".to_owned(), "matmul".to_owned()];
    words.extend(clients::cpu::as_arguments(
        spec.changed(&|role| matches!(role, Role::Problem | Role::Solution)),
    ));
    if let Some(library @ Library::Named(Family::CuBlasLt)) = run.manifest.build.library {
        words.extend(["--library".to_owned(), library.into()]);
    }
    perfctl_command(words.iter().map(String::as_str))
}

struct Row {
    number: usize,
    finding: Finding,
    command: String,
}

impl Row {
    fn place(&self) -> String {
        format!("{}, {}", self.finding.scope, self.finding.region)
    }

    fn remarks(&self) -> String {
        let [m, n, k, _] = sizes_of(&self.finding.worst);
        format!("At {m}x{n}x{k}, {}.", self.finding.evidence)
    }

    fn case(&self) -> Case {
        let result =
            if self.finding.kind == Kind::Wrong { CaseResult::Failed } else { CaseResult::Passed };
        Case {
            group: self.finding.kind.noun().to_owned(),
            name: self.place(),
            result,
            message: self.remarks(),
        }
    }
}

fn columns<'a>() -> Columns<'a, Row> {
    let mut columns = Columns::<Row>::default();
    columns.view("#", |row| crate::report::Cell::count(row.number));
    columns.data("kind", |row| json!(row.finding.kind)).show(Column::new("finding").category());
    columns.data("loss", |row| row.finding.loss).show_number(
        Column::new("loss").help(
            "How much longer the worst size takes than with the better solution, than half the roofline allows, or than its kernel alone.",
        ),
        units::change,
    );
    columns.data("where", Row::place).show("where");
    columns.data("region", |row| json!(row.finding.region)).json_only();
    columns.data("id", |row| row.finding.worst.id.to_string());
    columns.data("fields", |row| row.finding.worst.spec.fields()).json_only();
    columns.data("problem", |row| row.finding.worst.title()).csv_only();
    columns.data("low", |row| row.finding.bounds.map(|(low, _)| low));
    columns.data("high", |row| row.finding.bounds.map(|(_, high)| high));
    columns.data("default_ns", |row| row.finding.default_ns);
    columns.data("best_ns", |row| row.finding.best_ns);
    columns.data("lookup_ns", |row| row.finding.lookup_ns);
    columns.data("solution_index", |row| row.finding.solution);
    columns.data("evidence", Row::remarks).show("remarks");
    columns.data("command", |row| row.command.clone()).show(Column::new("command").on_click());
    columns
}
