//! One file for a bug report: the checks, the inventory, and what each tool and client printed.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::Inventory;
use super::anonymize::without_names;
use super::first_contact::{self, Check};
use crate::clients::Build;
use crate::engine::builds;
use crate::files::{self, Old};
use crate::machine::rocm_tool;
use crate::outcome::{Conclusion, Outcome};
use crate::process::Process;
use crate::report::{self, Columns, Format, List, Report};
use crate::text;

const GPU_QUERIES: [(&str, &[&str]); 3] =
    [("rocminfo", &[]), ("amd-smi", &["list"]), ("rocm-smi", &["--showbus"])];

pub fn write_bundle(build: &Build, path: &Path) -> Result<Report<'static>> {
    files::destination(path, Old::MaybeEdited)?;
    let mut inventory = Vec::new();
    report::write(&Inventory::take(build).into_report(), Format::Json, &mut inventory, None)?;
    let mut sections = section("doctor", &String::from_utf8(inventory)?);
    for (tool, args) in GPU_QUERIES {
        if let Some(program) = rocm_tool(tool) {
            sections += &answer_to(&Process::new(program).args(args));
        }
    }
    let plan = first_contact::plan(build)?;
    for problem in plan.problems() {
        if let Some(program) = builds::locate(
            first_contact::on_own_libraries(build).bench_client(&problem.spec).program(),
            build,
        ) {
            sections += &answer_to(&Process::new(program).args(["--help"]));
        }
    }
    let scratch = tempfile::tempdir()?;
    let checks = first_contact::check(build, plan, scratch.path());
    for file in text::files_under(scratch.path()) {
        if file.extension().is_some_and(|ending| ending == "log" || ending == "yaml") {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            sections += &section(&name, &text::read(&file)?);
        }
    }
    let title = format!("perfctl {}", env!("CARGO_PKG_VERSION"));
    let whole = section(&title, &as_lines(&checks)) + &sections;
    files::replace(path, without_names(&crate::secret::masked(&whole))?.as_bytes())?;
    tracing::info!("wrote {}", path.display());
    Ok(report_of(checks, &path.display().to_string()))
}

fn section(title: &str, text: &str) -> String {
    format!("===== {title}\n{text}\n")
}

fn answer_to(query: &Process) -> String {
    let answer = match query.run() {
        Ok(said) => format!("{}{}[{:?}]", said.stdout, said.stderr, said.end),
        Err(error) => error.to_string(),
    };
    section(&query.shell_line(), &answer)
}

fn as_lines(checks: &[Check]) -> String {
    let mut lines = String::new();
    for Check { assumption, seen } in checks {
        lines += &match seen {
            Some(seen) => format!("FAILED: {assumption}: {seen}\n"),
            None => format!("ok: {assumption}\n"),
        };
    }
    lines
}

fn report_of(checks: Vec<Check>, path: &str) -> Report<'static> {
    let held = checks.iter().filter(|check| check.seen.is_none()).count();
    let outcome = if held == checks.len() { Outcome::Pass } else { Outcome::Failed };
    let headline = format!("{held} of {} assumptions hold", checks.len());
    let report = Report {
        values: json!({"bundle": path}),
        notes: vec![format!(
            "Read {path} before you attach it to a report. Host names, user names and GPU ids are replaced in it."
        )],
        ..Conclusion::new(outcome, true, headline).into()
    };
    let mut columns = Columns::<Check>::default();
    columns.view("", |check| if check.seen.is_some() { "failed" } else { "ok" });
    columns.data("assumption", |check| check.assumption.clone()).show("assumption");
    columns.data("holds", |check| check.seen.is_none());
    columns.data("seen", |check| check.seen.clone()).show("seen");
    report.with(List::new(checks, columns).in_json("checks"))
}
