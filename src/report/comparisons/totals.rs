//! How the time of a model's GEMMs changed, by layer and by token count.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::compare::Comparison;
use crate::report::list::AnyList;
use crate::report::{Column, Columns, List, units};

#[derive(Default)]
struct Total {
    base_ns: f64,
    new_ns: f64,
    /// A sum that lacks a GEMM would mislead, so it is not given.
    untimed: usize,
}

impl Total {
    fn if_whole(&self, value: f64) -> Option<f64> {
        (self.untimed == 0).then_some(value)
    }
}

/// There are none unless the problems have layers.
pub fn lists(rows: &[Comparison]) -> Vec<Box<dyn AnyList>> {
    let mut by_layer: IndexMap<String, Total> = IndexMap::new();
    let mut by_tokens: BTreeMap<u64, Total> = BTreeMap::new();
    for row in rows {
        for call in &row.subject.layers {
            let of_layer = by_layer.entry(call.layer.to_string()).or_default();
            for total in [of_layer, by_tokens.entry(call.tokens).or_default()] {
                let (Some(base), Some(_)) = (&row.base, row.judgement) else {
                    total.untimed += 1;
                    continue;
                };
                // The change is from pairs, so it is free of the drift that is in each side's own time.
                let base_ns = base.median_ns * call.calls as f64;
                total.base_ns += base_ns;
                total.new_ns += base_ns * (1.0 + row.change());
            }
        }
    }
    if by_layer.is_empty() {
        return Vec::new();
    }
    vec![
        Box::new(List::new(by_layer, columns("layer")).in_json("by_layer").titled("By layer")),
        Box::new(
            List::new(by_tokens, columns("tokens")).in_json("by_tokens").titled("By token count"),
        ),
    ]
}

fn columns<K: serde::Serialize + 'static>(key: &'static str) -> Columns<'static, (K, Total)> {
    let mut columns = Columns::<(K, Total)>::default();
    columns.data(key, |(own, _)| serde_json::json!(own)).show(key);
    let base = Column::new("base").help("Calls × time, over one step at each token count.");
    columns.data("base_ns", |(_, sum)| sum.if_whole(sum.base_ns)).show_number(base, units::time);
    columns.data("new_ns", |(_, sum)| sum.if_whole(sum.new_ns)).show_number("new", units::time);
    columns
        .data("change", |(_, sum)| sum.if_whole(sum.new_ns / sum.base_ns - 1.0))
        .show_number("change", units::change);
    columns.data("unmeasured", |(_, sum)| sum.untimed);
    columns.view_number(
        "not measured",
        |(_, sum)| (sum.untimed > 0).then_some(sum.untimed as f64),
        |count| count.to_string(),
    );
    columns
}
