//! A gate's findings in terms of what changed between its libraries: regions, exact sizes and kernels.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use serde_json::json;

use crate::compare::changes::{Change, ChangeKind, Changes};
use crate::compare::{Comparison, Comparisons};
use crate::digest::Digest;
use crate::report::{Cell, Column, Columns, List, Report, units};
use crate::stats::Verdict;
use crate::text::counted;

const MOST_BAD_LINES: usize = 5;
const MOST_FASTER_LINES: usize = 2;
const MOST_CLASSES_NAMED: usize = 4;
/// Past so many changes, people get the worst of them and a row for each kind of GEMM.
const MOST_SHOWN: usize = 20;

/// A change that was timed, with the worst verdict of its problems.
pub struct Timed {
    change: Change,
    verdict: Verdict,
    problems: Vec<Digest>,
    /// Of those that were shown to be slower, and of those shown to be faster.
    worst: Option<f64>,
    best: Option<f64>,
}

/// What was found and timed in one class of GEMMs.
#[derive(Default)]
pub struct ClassTotal {
    class: String,
    picks: usize,
    kernels: usize,
    timed: usize,
    slower: usize,
    faster: usize,
    worst: Option<f64>,
}

impl Timed {
    fn of(change: &Change, rows: &HashMap<Digest, &Comparison>) -> Option<Self> {
        let ids = change.sample.iter().chain(&change.follow_ups);
        let mut own = Vec::from_iter(ids.filter_map(|id| rows.get(id)));
        own.retain(|row| row.verdict != Verdict::Inconclusive || row.judgement.is_some());
        let verdict = Verdict::WORST_FIRST
            .into_iter()
            .find(|verdict| own.iter().any(|row| row.verdict == *verdict))?;
        let changes =
            |verdict| own.iter().filter(move |row| row.verdict == verdict).map(|row| row.change());
        Some(Self {
            change: change.clone(),
            verdict,
            problems: own.iter().map(|row| row.subject.problem.id).collect(),
            worst: changes(Verdict::Slower).reduce(f64::max),
            best: changes(Verdict::Faster).reduce(f64::min),
        })
    }

    fn place(&self) -> String {
        // A kernel is named by itself. Its region is only where it was met.
        if self.change.kind == ChangeKind::Kernel {
            return self.change.class.clone();
        }
        format!("{}, {}", self.change.class, self.change.region)
    }

    fn sentence(&self) -> String {
        let up_to = if self.problems.len() > 1 { "up to " } else { "" };
        let mut effects = vec![self.change.what.clone()];
        effects.extend(self.worst.map(|by| format!("{up_to}{} slower", units::whole_percent(by))));
        effects
            .extend(self.best.map(|by| format!("{up_to}{} less time", units::whole_percent(-by))));
        if self.verdict == Verdict::Failed && self.change.kind != ChangeKind::LostSolution {
            effects.push("and it fails".to_owned());
        }
        format!("{}: {}.", self.place(), effects.join(", "))
    }
}

/// Adds sentences on the changes that matter most, and returns the lists of those that were timed.
pub fn describe(
    report: &mut Report,
    all: &Comparisons,
    changes: &Changes,
) -> (List<'static, ClassTotal>, List<'static, Timed>) {
    let rows = all.rows.iter().map(|row| (row.subject.problem.id, row)).collect();
    let mut timed =
        Vec::from_iter(changes.planned.iter().filter_map(|change| Timed::of(change, &rows)));
    let rank = |row: &Timed| Verdict::WORST_FIRST.iter().position(|own| *own == row.verdict);
    let size = |row: &Timed| row.worst.or(row.best.map(f64::abs)).unwrap_or(0.0);
    timed.sort_by(|a, b| rank(a).cmp(&rank(b)).then(size(b).total_cmp(&size(a))));

    let mut lines = Vec::from_iter(account(changes, timed.len()));
    let is_bad =
        |row: &&Timed| matches!(row.verdict, Verdict::Failed | Verdict::Missing | Verdict::Slower);
    lines.extend(timed.iter().filter(is_bad).take(MOST_BAD_LINES).map(Timed::sentence));
    let faster = timed.iter().filter(|row| row.verdict == Verdict::Faster);
    lines.extend(faster.take(MOST_FASTER_LINES).map(Timed::sentence));
    report.findings.splice(..0, lines);
    report.notes.extend(changes.notes.iter().cloned());
    let found: usize = changes.found.iter().map(|tally| tally.count).sum();
    report.values["changes_found"] = json!(changes.found);
    report.values["changes_covered"] =
        json!((found > 0).then(|| timed.len() as f64 / found as f64));
    let count = timed.len();
    let totals = if count > MOST_SHOWN { totals_by_class(changes, &timed) } else { Vec::new() };
    let totals = List::new(totals, total_columns()).titled("What changed in each kind of GEMM");
    let list = List::new(timed, columns()).in_json("changes");
    if count <= MOST_SHOWN {
        return (totals, list.titled("What changed"));
    }
    let title = format!("The worst {MOST_SHOWN} of the {count} changes that were timed");
    (totals, list.ordered((0..MOST_SHOWN).collect()).titled(title))
}

/// In the order of each one's worst change.
fn totals_by_class(changes: &Changes, timed: &[Timed]) -> Vec<ClassTotal> {
    let mut totals: IndexMap<&str, ClassTotal> = IndexMap::new();
    for row in timed {
        let total = totals.entry(&row.change.class).or_default();
        total.timed += 1;
        total.slower += usize::from(row.verdict == Verdict::Slower);
        total.faster += usize::from(row.verdict == Verdict::Faster);
        total.worst = total.worst.into_iter().chain(row.worst).reduce(f64::max);
    }
    for tally in &changes.found {
        let total = totals.entry(&tally.class).or_default();
        match tally.kind {
            ChangeKind::Kernel => total.kernels += tally.count,
            _ => total.picks += tally.count,
        }
    }
    totals
        .into_iter()
        .map(|(class, total)| ClassTotal { class: class.to_owned(), ..total })
        .collect()
}

fn total_columns<'a>() -> Columns<'a, ClassTotal> {
    let mut columns = Columns::<ClassTotal>::default();
    columns.view("GEMMs", |total| total.class.clone());
    columns.view("regions", |total| Cell::count(total.picks));
    columns.view("kernels", |total| Cell::count(total.kernels));
    columns.view("timed", |total| Cell::count(total.timed));
    columns.view("slower", |total| Cell::count(total.slower));
    columns.view("faster", |total| Cell::count(total.faster));
    columns.view_number("worst", |total| total.worst, units::change);
    columns
}

/// How many changes there are of each kind, where most of them are, and how many were timed.
fn account(changes: &Changes, timed: usize) -> Option<String> {
    let mut by_kind: BTreeMap<ChangeKind, Vec<_>> = BTreeMap::new();
    for tally in &changes.found {
        by_kind.entry(tally.kind).or_default().push(tally);
    }
    let mut parts = Vec::new();
    let mut found = 0;
    for (kind, mut tallies) in by_kind {
        tallies.sort_by_key(|tally| std::cmp::Reverse(tally.count));
        let count = tallies.iter().map(|tally| tally.count).sum();
        let classes = match tallies.len() {
            ..=MOST_CLASSES_NAMED => {
                Vec::from_iter(tallies.iter().map(|tally| &*tally.class)).join(", ")
            }
            many => format!("{many} kinds of GEMM, most in {}", tallies[0].class),
        };
        parts.push(format!("{} ({classes})", counted(count, kind.noun())));
        found += count;
    }
    if found == 0 {
        // A search that was cut short says so itself, and has shown nothing.
        let none = "No size was found at which the two libraries run other code.";
        return changes.gaps.is_empty().then(|| none.to_owned());
    }
    let share = units::whole_percent(timed as f64 / found as f64);
    Some(format!(
        "Between the libraries: {}. The gate timed {timed} of these, or {share}.",
        parts.join("; ")
    ))
}

fn columns<'a>() -> Columns<'a, Timed> {
    let mut columns = Columns::<Timed>::default();
    columns.data("kind", |row| json!(row.change.kind));
    columns.data("class", |row| row.change.class.clone());
    columns.data("region", |row| json!(row.change.region));
    columns.view("where", Timed::place);
    columns.data("verdict", |row| row.verdict.word()).show(Column::new("verdict").category());
    columns.data("worst", |row| row.worst).show_number("worst", units::change);
    columns.data("best", |row| row.best).show_number("best", units::change);
    columns.data("problems", |row| json!(row.problems));
    columns.view(Column::new("sizes timed").if_room(), |row| Cell::count(row.problems.len()));
    columns.data("what", |row| row.change.what.clone()).show("remarks");
    columns
}
