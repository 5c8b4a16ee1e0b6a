//! The time of a model's GEMMs, by layer and by token count.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::line::Line;
use crate::problem::LayerCall;
use crate::report::{Column, Columns, List, Report, units};
use crate::store::Run;

#[derive(Default)]
struct Total {
    planned: usize,
    measured: usize,
    measured_ns: f64,
    /// Of a layer, in one step.
    calls: u64,
}

impl Total {
    /// A sum that lacks a GEMM would look faster than it is.
    fn ns(&self) -> Option<f64> {
        (self.measured == self.planned).then_some(self.measured_ns)
    }
}

#[derive(Default)]
struct Totals {
    by_layer: IndexMap<Arc<str>, Total>,
    by_tokens: BTreeMap<u64, Total>,
}

impl Totals {
    fn of(&mut self, call: &LayerCall) -> [&mut Total; 2] {
        let of_layer = self.by_layer.entry(Arc::clone(&call.layer)).or_default();
        [of_layer, self.by_tokens.entry(call.tokens).or_default()]
    }
}

pub fn add_totals(report: &mut Report, lines: &[Line], run: Option<&Run>) {
    let planned: Vec<&LayerCall> = match run {
        Some(run) => run.manifest.plan.jobs.iter().flat_map(|job| &job.layers).collect(),
        None => lines.iter().flat_map(|line| &line.subject.layers).collect(),
    };
    if planned.is_empty() {
        return;
    }
    let mut totals = Totals::default();
    let mut first_tokens = IndexMap::new();
    for call in planned {
        let [of_layer, of_tokens] = totals.of(call);
        of_layer.planned += 1;
        of_tokens.planned += 1;
        // Layers of one name can differ in type, and each has a part of the calls.
        if *first_tokens.entry(&call.layer).or_insert(call.tokens) == call.tokens {
            of_layer.calls += call.calls;
        }
    }
    for line in lines {
        let Some(ns) = line.trusted(line.median_ns()) else { continue };
        for call in &line.subject.layers {
            for total in totals.of(call) {
                total.measured += 1;
                total.measured_ns += ns * call.calls as f64;
            }
        }
    }
    report.lists.push(Box::new(by_layer(totals.by_layer)));
    report.lists.push(Box::new(by_tokens(totals.by_tokens)));
}

fn by_layer(totals: IndexMap<Arc<str>, Total>) -> List<'static, (Arc<str>, Total)> {
    let all_ns: Option<f64> = totals.values().map(Total::ns).sum();
    let mut columns = Columns::<(Arc<str>, Total)>::default();
    columns.data("layer", |(name, _)| name.to_string()).show("layer");
    columns.data("calls", |(_, total)| total.calls).show("calls a step");
    let time = Column::new("time").help("Calls × time, over one step at each token count.");
    columns.data("total_ns", |(_, total)| total.ns()).show_number(time, units::time);
    columns
        .data("share", move |(_, total)| Some(total.ns()? / all_ns?))
        .show_number("share", units::percent);
    add_missing(&mut columns);
    List::new(totals, columns).in_json("by_layer").titled("By layer")
}

fn by_tokens(totals: BTreeMap<u64, Total>) -> List<'static, (u64, Total)> {
    let mut columns = Columns::<(u64, Total)>::default();
    columns.data("tokens", |(tokens, _)| *tokens).show("tokens");
    columns.data("gemms", |(_, total)| total.planned).show("GEMMs");
    let time = Column::new("time of a step").help("Calls × time, over these GEMMs alone.");
    columns.data("step_ns", |(_, total)| total.ns()).show_number(time, units::time);
    columns.view_number(
        "for each token",
        |(tokens, total)| Some(total.ns()? / *tokens as f64),
        units::time,
    );
    add_missing(&mut columns);
    List::new(totals, columns).in_json("by_tokens").titled("By token count")
}

fn add_missing<K: 'static>(columns: &mut Columns<(K, Total)>) {
    let missing = |(_, total): &(K, Total)| total.planned.saturating_sub(total.measured);
    columns.data("unmeasured", missing);
    columns.view_number(
        "not measured",
        move |row| (missing(row) > 0).then(|| missing(row) as f64),
        |count| count.to_string(),
    );
}
