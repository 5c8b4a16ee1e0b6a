//! A grid of library builds: what each used, how it scales, and the job count to use.

use indexmap::IndexMap;
use serde_json::json;

use crate::clients::tensile::create_library::Usage;
use crate::problem::Spec;
use crate::report::results::result_case;
use crate::report::subject::{Subject, names_of};
use crate::report::{Axis, Cell, Columns, List, Plot, Point, Report, Series, Style, Unit, units};
use crate::stats::median;
use crate::store::{Measured, Results};

/// A job count is not worth its memory unless it is this much faster than a smaller one.
const WORTHWHILE: f64 = 0.03;
const SHOWN_PHASES: usize = 3;

/// The builds with one image and one job count.
struct GridPoint {
    result: Measured,
    label: String,
    /// `None` on the host.
    tag: Option<String>,
    jobs: u32,
    /// Against the fewest jobs that worked with the same image.
    speed_up: Option<f64>,
    efficiency: Option<f64>,
}

impl Subject for GridPoint {
    fn subject(&self) -> &Measured {
        &self.result
    }

    fn label(&self) -> &str {
        &self.label
    }
}

impl GridPoint {
    fn usages(&self) -> impl Iterator<Item = &Usage> {
        self.result.launches.iter().filter_map(|launch| launch.facts.build.as_deref())
    }

    fn middle(&self, value: impl Fn(&Usage) -> Option<f64>) -> Option<f64> {
        let values: Vec<f64> = self.usages().filter_map(value).collect();
        (!values.is_empty()).then(|| median(&values))
    }

    fn wall_s(&self) -> Option<f64> {
        self.middle(|usage| Some(usage.wall_s))
    }

    fn good_wall_s(&self) -> Option<f64> {
        if self.result.is_measured() { self.wall_s() } else { None }
    }

    fn peak_bytes(&self) -> Option<u64> {
        self.usages().filter_map(|usage| usage.peak_bytes).max()
    }

    fn longest_phases(&self) -> Option<String> {
        let mut phases = Vec::from_iter(&self.usages().next()?.phases);
        phases.retain(|(name, _)| *name != "TensileCreateLibrary" && *name != "Total time");
        phases.sort_by(|a, b| b.1.total_cmp(a.1));
        phases.truncate(SHOWN_PHASES);
        let words = phases.iter().map(|(name, seconds)| format!("{name} {seconds:.1} s"));
        Some(Vec::from_iter(words).join(", "))
    }
}

/// `plain` is the same run as any other would be reported. The recommendation fits in `memory`.
pub fn report<'a>(results: Results, plain: Report<'a>, memory: u64) -> Report<'a> {
    let mut report =
        Report { title: "TensileCreateLibrary".to_owned(), lists: Vec::new(), ..plain };
    let mut plot = Plot {
        title: "Scaling".to_owned(),
        x: Axis::new("jobs", Unit::Count),
        y: Axis::new("speed-up", Unit::Number),
        ..Plot::default()
    };
    let mut recommendations = Vec::new();
    let grid = grid(results.rows);
    for (tag, builds) in &grid {
        let place = tag.as_deref().unwrap_or("host");
        let best = recommended(builds, memory);
        recommendations.push(json!({"tag": tag, "jobs": best.map(|build| build.jobs)}));
        let mut points = Vec::new();
        for build in builds {
            points.extend(build.speed_up.map(|speed_up| Point::new(build.jobs.into(), speed_up)));
        }
        if !points.is_empty() {
            report.notes.push(format!("{place}: {}", advice(best, memory)));
        }
        if points.len() > 1 {
            plot.series.push(Series::new(place, Style::Line, points));
        }
    }
    if !plot.series.is_empty() {
        report.plots.push(plot);
    }
    report.values = json!({
        "run_dir": results.origin.path.to_string_lossy(),
        "memory_bytes": memory,
        "recommended": recommendations,
    });
    let list = List::new(grid.into_values().flatten(), columns())
        .in_json("builds")
        .in_junit(|build| result_case(build, build.result.median_ns()));
    report.with(list)
}

/// By tag, with the fewest jobs first.
fn grid(results: Vec<Measured>) -> IndexMap<Option<String>, Vec<GridPoint>> {
    let mut grid: IndexMap<_, Vec<GridPoint>> = IndexMap::new();
    for (label, result) in names_of(results.iter()).into_iter().zip(results) {
        let Spec::LibraryBuild(spec) = &result.problem.spec else { continue };
        let tag = (!spec.tag.is_empty()).then(|| spec.tag.clone());
        let jobs = spec.jobs;
        let build = GridPoint { result, label, tag, jobs, speed_up: None, efficiency: None };
        grid.entry(build.tag.clone()).or_default().push(build);
    }
    for builds in grid.values_mut() {
        builds.sort_by_key(|build| build.jobs);
        let first = builds.iter().find_map(|build| Some((build.jobs, build.good_wall_s()?)));
        let Some((fewest, slowest)) = first else { continue };
        for build in builds {
            build.speed_up = build.good_wall_s().map(|wall_s| slowest / wall_s);
            build.efficiency =
                build.speed_up.map(|speed_up| speed_up * f64::from(fewest) / f64::from(build.jobs));
        }
    }
    grid
}

fn recommended(builds: &[GridPoint], memory: u64) -> Option<&GridPoint> {
    let mut fitting = builds.iter().filter(|build| {
        build.result.is_measured() && build.peak_bytes().is_none_or(|peak| peak <= memory)
    });
    let fastest = fitting.clone().filter_map(GridPoint::wall_s).reduce(f64::min)?;
    fitting.find(|build| build.wall_s() <= Some(fastest * (1.0 + WORTHWHILE)))
}

fn advice(recommended: Option<&GridPoint>, memory: u64) -> String {
    let memory = units::bytes(memory as f64);
    match recommended {
        Some(build) if build.peak_bytes().is_none() => {
            format!("use --jobs={}; its memory was not measured.", build.jobs)
        }
        Some(build) => format!("use --jobs={} within {memory}.", build.jobs),
        None => format!("no job count that was tried fits in {memory}; try fewer."),
    }
}

fn columns<'a>() -> Columns<'a, GridPoint> {
    let seconds = |seconds: f64| format!("{seconds:.1} s");
    let times = |speed_up: f64| format!("{speed_up:.2}×");
    let mut columns = Columns::<GridPoint>::default();
    columns.data("id", |build| json!(build.result.problem.id));
    columns.data("tag", |build| build.tag.clone());
    columns.view("tag", |build| Cell::from(build.tag.as_deref().unwrap_or("host")));
    columns.data("jobs", |build| build.jobs).show("jobs");
    columns.data("wall_s", GridPoint::wall_s).show_number("wall", seconds);
    columns.data("cpu_s", |build| build.middle(|usage| usage.cpu_s)).show_number("CPU", seconds);
    columns.data("peak_bytes", GridPoint::peak_bytes).show_number("peak memory", units::bytes);
    columns.data("speed_up", |build| build.speed_up).show_number("speed-up", times);
    columns.data("efficiency", |build| build.efficiency).show_number("efficiency", units::percent);
    columns.data("launches", |build| build.usages().count());
    columns.data("kernels", |build| build.usages().next()?.kernels).show("kernels");
    columns
        .data("library_bytes", |build| Some(build.usages().next()?.library_bytes))
        .show_number("library", units::bytes);
    columns.data("status", |build| json!(build.result.status));
    columns
        .view("status", |build| (!build.result.is_measured()).then(|| build.result.status.word()));
    columns.data("reason", |build| json!(build.result.reason));
    columns.data("phases", |build| json!(build.usages().next().map(|usage| &usage.phases)));
    columns.view("longest phases", GridPoint::longest_phases);
    columns
}
