//! What tuning saves in each layer of a model, and at each of its token counts.

use indexmap::IndexMap;

use crate::problem::LayerCall;

use crate::clients::solution_name;
use crate::report::{Axis, Cell, Column, Columns, List, Plot, Point, Series, Style, Unit, units};

const MOST_PLOTS: usize = 8;
const MOST_POINTS: usize = 400;
const MOST_NAMED_KERNELS: usize = 3;

pub struct Timed<'a> {
    pub layers: &'a [LayerCall],
    pub default_ns: Option<f64>,
    pub tuned_ns: Option<f64>,
    pub winner_name: Option<&'a str>,
}

#[derive(Default)]
pub struct LayerTotal {
    name: String,
    gemms: usize,
    tuned: usize,
    /// For each token count that was measured: its calls in a step, and a call's time before and after.
    times: Vec<(u64, f64, [f64; 2])>,
    /// The time that each kind of winner saves, most first.
    kernels: IndexMap<String, f64>,
}

/// With the most time first. A workload that has no layers has none.
pub fn of<'a>(gemms: impl Iterator<Item = Timed<'a>>) -> Vec<LayerTotal> {
    let mut layers: IndexMap<&str, LayerTotal> = IndexMap::new();
    for gemm in gemms {
        for call in gemm.layers {
            let layer = layers.entry(&call.layer).or_default();
            layer.gemms += 1;
            layer.tuned += usize::from(gemm.tuned_ns.is_some());
            let Some(before) = gemm.default_ns else { continue };
            let after = gemm.tuned_ns.unwrap_or(before);
            layer.times.push((call.tokens, call.calls as f64, [before, after]));
            if let Some(name) = gemm.winner_name {
                *layer.kernels.entry(solution_name::short(name)).or_default() += before - after;
            }
        }
    }
    let mut totals = Vec::new();
    for (name, mut layer) in layers {
        layer.times.sort_by_key(|(tokens, ..)| *tokens);
        layer.kernels.sort_by(|_, a, _, b| b.total_cmp(a));
        totals.push(LayerTotal { name: name.to_owned(), ..layer });
    }
    totals.sort_by(|a, b| b.step_ns(0).unwrap_or(0.0).total_cmp(&a.step_ns(0).unwrap_or(0.0)));
    totals
}

impl LayerTotal {
    /// Its time in a step, before (0) or after (1), as a mean over the token counts.
    fn step_ns(&self, side: usize) -> Option<f64> {
        let total: f64 = self.times.iter().map(|(_, calls, ns)| calls * ns[side]).sum();
        (total > 0.0).then(|| total / self.times.len() as f64)
    }

    fn saved_ns(&self) -> Option<f64> {
        Some(self.step_ns(0)? - self.step_ns(1)?)
    }

    fn main_kernels(&self) -> String {
        let mut names = Vec::from_iter(self.kernels.keys().take(MOST_NAMED_KERNELS).cloned());
        if self.kernels.len() > names.len() {
            names.push(format!("{} more", self.kernels.len() - names.len()));
        }
        names.join(", ")
    }

    /// Among many counts, a point is the mean of those that lie too close together to be told apart.
    fn plot(&self) -> Option<Plot> {
        let [(first, ..), .., (last, ..)] = self.times[..] else { return None };
        let width = (last as f64 / first as f64).ln() / MOST_POINTS as f64;
        let place = |tokens: u64| ((tokens as f64).ln() / width) as u64;
        let mut series =
            ["default", "tuned"].map(|name| Series::new(name, Style::Line, Vec::new()));
        for close in self.times.chunk_by(|a, b| place(a.0) == place(b.0)) {
            for (side, series) in series.iter_mut().enumerate() {
                let ns = close.iter().map(|(.., ns)| ns[side]).sum::<f64>() / close.len() as f64;
                series.points.push(Point::new(close[close.len() / 2].0 as f64, ns));
            }
        }
        Some(Plot {
            title: format!("Time of {}", self.name),
            caption: "One call, with the library's default and with the tuned solution.".to_owned(),
            x: Axis::log("tokens", Unit::Count),
            y: Axis::log("time", Unit::Nanoseconds),
            series: series.into(),
            ..Plot::default()
        })
    }
}

pub fn list<'a>(layers: Vec<LayerTotal>) -> List<'a, LayerTotal> {
    let mut columns = Columns::<LayerTotal>::default();
    columns.data("layer", |layer| layer.name.clone()).show("layer");
    columns.data("gemms", |layer| layer.gemms);
    columns.data("tuned", |layer| layer.tuned);
    columns.view("tuned", |layer| Cell::from(format!("{} of {}", layer.tuned, layer.gemms)));
    columns.data("default_ns", |layer| layer.step_ns(0)).show_number("before", units::time);
    columns.data("tuned_ns", |layer| layer.step_ns(1));
    columns.data("saved_ns", LayerTotal::saved_ns).show_number("saved", units::time);
    columns.view_number(
        "change",
        |layer| Some(-layer.saved_ns()? / layer.step_ns(0)?),
        units::change,
    );
    columns.data("kernels", |layer| Vec::from_iter(layer.kernels.keys().cloned()));
    columns
        .view(Column::new("kernels").help("The winners that save most."), LayerTotal::main_kernels);
    List::new(layers, columns)
        .in_json("layers")
        .titled("Each layer's time in a step, as a mean over its token counts")
        .plotted(|layers| layers.iter().filter_map(|layer| layer.plot()).take(MOST_PLOTS).collect())
}
