//! The results of a run.

mod columns;
mod line;
mod notes;
mod plots;
mod ranking;
mod sweep;
mod totals;

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::list::Stream;
use super::subject::names_of;
use super::{Context, List, Report};
use crate::clients::Status;
use crate::outcome::{self, Conclusion, Outcome};
use crate::problem::Spec;
use crate::store::{Measured, Origin, Recorded, Results, Run, Side, Timing};

use columns::columns;
use line::Line;
pub use line::result_case;

/// `unfinished` counts the problems with launches still to make.
pub fn of_run<'a>(run: &'a Run, recorded: &'a Recorded, unfinished: usize) -> Result<Report<'a>> {
    let origin = Origin::of_run(run, Side::New);
    report(move || Box::new(Measured::of_run(run, recorded)), &origin, unfinished, Some(run))
}

pub fn of(results: Results) -> Result<Report<'static>> {
    let rows = Rc::new(results.rows);
    let read = move || -> Stream<Result<Measured>> {
        let rows = Rc::clone(&rows);
        Box::new((0..rows.len()).map(move |place| Ok(rows[place].clone())))
    };
    report(read, &results.origin, results.unfinished, None)
}

/// `read` gives the whole rows. Only JSON, which has every sample, reads them a second time.
fn report<'a>(
    read: impl Fn() -> Stream<'a, Result<Measured>> + 'a,
    origin: &Origin,
    unfinished: usize,
    run: Option<&Run>,
) -> Result<Report<'a>> {
    let mut lines = Vec::new();
    let mut named_devices = BTreeSet::new();
    let mut unchecked = 0;
    for row in read() {
        let row = row?;
        named_devices.extend(row.facts().and_then(|facts| facts.device_name.clone()));
        unchecked += usize::from(row.is_unchecked());
        lines.push(Line::of(&row, origin));
    }
    let labels = names_of(lines.iter().map(|line| &line.subject));
    for (line, label) in lines.iter_mut().zip(labels) {
        line.label = label;
    }

    let mut conclusion = conclusion_of(lines.iter().map(|line| line.subject.status), unfinished);
    conclusion.headline += &outcome::unchecked_clause(unchecked);
    let mut context = Context::new(origin, None, lines.iter().map(|line| &line.subject.problem));
    if context.gpu.is_none() && context.cpu.is_none() && !named_devices.is_empty() {
        context.gpu = Some(Vec::from_iter(named_devices).join(" and "));
    }
    let total_weight = lines.iter().filter_map(Line::weight).sum();
    let order = ranking::order(&lines);
    let ranked = Vec::from_iter(order.iter().map(|place| &lines[*place]));
    let highlights = ranking::highlights(&ranked);
    let mut report = Report {
        conclusion: Some(conclusion),
        title: title(&lines, origin, &context),
        context,
        values: json!({
            "run_dir": origin.path.to_string_lossy(),
            "arch": origin.arch,
            "commit": origin.commit,
            "unchecked": unchecked,
        }),
        findings: Vec::from_iter(ranking::time_to_win(&ranked, total_weight)),
        ..Report::default()
    };
    notes::add_notes(&mut report, &lines, run);
    totals::add_totals(&mut report, &lines, run);
    let list = List::new(lines, columns(total_weight))
        .in_json("results")
        .json_details(move || Box::new(read().map(|row| Ok(details(&row?)))))
        .in_csv()
        .in_junit(|line| result_case(line, line.median_ns()))
        .ordered(order)
        .highlighted(highlights)
        .plotted(plots::of);
    report.lists.insert(0, Box::new(list));
    Ok(report)
}

fn title(lines: &[Line], origin: &Origin, context: &Context) -> String {
    let is_on_host = |line: &Line| matches!(line.subject.problem.spec, Spec::Cpu(_));
    if !lines.is_empty() && lines.iter().all(is_on_host) {
        let model = origin.cpu.as_deref().unwrap_or("unknown model");
        return format!("Measured on the host CPU ({model}), not on a GPU");
    }
    match &context.gpu {
        Some(device) => format!("Measured on {device}"),
        None => format!("Results in {}", origin.path.display()),
    }
}

fn details(row: &Measured) -> Map<String, Value> {
    let mut details = Map::new();
    details.insert("facts".to_owned(), json!(row.facts()));
    details.insert("launches".to_owned(), row.launches.iter().map(launch_json).collect());
    details
}

fn launch_json(launch: &Timing) -> Value {
    let mut samples = Vec::new();
    for ns in launch.ns.iter() {
        samples.push(if ns.fract() == 0.0 && *ns < 1e15 { json!(*ns as u64) } else { json!(ns) });
    }
    json!({"device": launch.device, "host": launch.host, "ns": samples, "calls": launch.calls})
}

/// The conclusion of a run that only measures. A time budget that cuts it short is no failure.
pub fn conclusion_of(statuses: impl Iterator<Item = Status>, unfinished: usize) -> Conclusion {
    let mut ok = 0;
    let mut skipped = 0;
    let mut failed = 0;
    for status in statuses {
        match status {
            Status::Ok => ok += 1,
            Status::Skipped => skipped += 1,
            _ => failed += 1,
        }
    }
    let mut counts = Vec::new();
    for (count, word) in [(ok, "ok"), (skipped, "skipped"), (failed, "failed")] {
        if count > 0 {
            counts.push(format!("{count} {word}"));
        }
    }
    let outcome = if failed > 0 {
        Outcome::Failed
    } else if ok > 0 {
        Outcome::Pass
    } else {
        counts.push("nothing was measured".to_owned());
        Outcome::Undecided
    };
    let headline = counts.join(", ") + &outcome::unfinished_clause(unfinished);
    Conclusion::new(outcome, unfinished == 0, headline)
}
