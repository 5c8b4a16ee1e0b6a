//! A grid of library builds: what each used, how it scales, and the job count to use.

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::clients::tensile::create_library::Usage;
use crate::outcome::Conclusion;
use crate::problem::Spec;
use crate::report::results::ResultsReport;
use crate::report::{
    self, Axis, Case, Cell, Document, Plot, Point, Series, Style, Summary, Table, Unit, units,
};
use crate::stats::median;
use crate::store::{Measured, Results};

/// A job count is not worth its memory unless it is this much faster than a smaller one.
const WORTHWHILE: f64 = 0.03;
const SHOWN_PHASES: usize = 3;

pub struct BuildReport<'a> {
    pub results: Results,
    /// The same run as any other would be reported, for its verdict and notes.
    pub plain: ResultsReport<'a>,
    /// The memory that the recommendation must fit in.
    pub memory: u64,
}

struct Build<'a> {
    row: &'a Measured,
    jobs: u32,
    usages: Vec<&'a Usage>,
    /// Against the fewest jobs that worked with the same image.
    speed_up: Option<f64>,
    efficiency: Option<f64>,
}

impl Build<'_> {
    fn middle(&self, value: impl Fn(&Usage) -> Option<f64>) -> Option<f64> {
        let values: Vec<f64> = self.usages.iter().filter_map(|usage| value(usage)).collect();
        (!values.is_empty()).then(|| median(&values))
    }

    fn wall_s(&self) -> Option<f64> {
        self.middle(|usage| Some(usage.wall_s))
    }

    fn good_wall_s(&self) -> Option<f64> {
        self.wall_s().filter(|_| self.row.is_measured())
    }

    fn peak_bytes(&self) -> Option<u64> {
        self.usages.iter().filter_map(|usage| usage.peak_bytes).max()
    }

    fn longest_phases(&self) -> String {
        let mut phases: Vec<_> = self
            .usages
            .iter()
            .take(1)
            .flat_map(|usage| &usage.phases)
            .filter(|(name, _)| *name != "TensileCreateLibrary" && *name != "Total time")
            .collect();
        phases.sort_by(|a, b| b.1.total_cmp(a.1));
        phases
            .iter()
            .take(SHOWN_PHASES)
            .map(|(name, seconds)| format!("{name} {seconds:.1} s"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl BuildReport<'_> {
    /// By tag, with the fewest jobs first.
    fn grid(&self) -> IndexMap<&str, Vec<Build<'_>>> {
        let mut grid: IndexMap<_, Vec<Build>> = IndexMap::new();
        for row in &self.results.rows {
            if let Spec::LibraryBuild(cell) = &row.problem.spec {
                let usages = row
                    .launches
                    .iter()
                    .filter_map(|launch| launch.facts.build.as_deref())
                    .collect();
                grid.entry(cell.tag.as_str()).or_default().push(Build {
                    row,
                    jobs: cell.jobs,
                    usages,
                    speed_up: None,
                    efficiency: None,
                });
            }
        }
        for builds in grid.values_mut() {
            builds.sort_by_key(|build| build.jobs);
            let Some((fewest, slowest)) =
                builds.iter().find_map(|build| Some((build.jobs, build.good_wall_s()?)))
            else {
                continue;
            };
            for build in builds {
                build.speed_up = build.good_wall_s().map(|wall_s| slowest / wall_s);
                build.efficiency = build
                    .speed_up
                    .map(|speed_up| speed_up * f64::from(fewest) / f64::from(build.jobs));
            }
        }
        grid
    }

    fn recommended<'b>(&self, builds: &'b [Build<'b>]) -> Option<&'b Build<'b>> {
        let mut fitting = builds.iter().filter(|build| {
            build.row.is_measured() && build.peak_bytes().is_none_or(|peak| peak <= self.memory)
        });
        let fastest = fitting.clone().filter_map(Build::wall_s).reduce(f64::min)?;
        fitting.find(|build| build.wall_s() <= Some(fastest * (1.0 + WORTHWHILE)))
    }
}

fn place(tag: &str) -> &str {
    if tag.is_empty() { "host" } else { tag }
}

impl Document for BuildReport<'_> {
    fn conclusion(&self) -> Option<Conclusion> {
        self.plain.conclusion()
    }

    fn json(&self, out: report::json::Writer) -> Result<()> {
        let grid = self.grid();
        let tag = |tag: &str| json!(Some(tag).filter(|tag| !tag.is_empty()));
        let entry = |name: &str, build: &Build| {
            let first = build.usages.first();
            json!({
                "tag": tag(name), "jobs": build.jobs, "status": build.row.status, "reason": build.row.reason, "id": build.row.problem.id,
                "wall_s": build.wall_s(), "cpu_s": build.middle(|usage| usage.cpu_s), "peak_bytes": build.peak_bytes(),
                "speed_up": build.speed_up, "efficiency": build.efficiency, "launches": build.usages.len(),
                "kernels": first.and_then(|usage| usage.kernels), "library_bytes": first.map(|usage| usage.library_bytes), "phases": first.map(|usage| &usage.phases),
            })
        };
        let builds: Value = grid
            .iter()
            .flat_map(|(name, builds)| builds.iter().map(|build| entry(name, build)))
            .collect();
        let recommended: Value = grid.iter().map(|(name, builds)| json!({"tag": tag(name), "jobs": self.recommended(builds).map(|build| build.jobs)})).collect();
        let run_dir = self.results.origin.path.to_string_lossy();
        out.write(json!({"run_dir": run_dir, "builds": builds, "memory_bytes": self.memory, "recommended": recommended}),
        )
    }

    fn summary(&self) -> Summary {
        let grid = self.grid();
        let mut table = Table::new([
            "tag",
            "jobs",
            "wall",
            "CPU",
            "peak memory",
            "speed-up",
            "efficiency",
            "kernels",
            "library",
            "status",
            "longest phases",
        ]);
        let mut plot = Plot {
            title: "Scaling".to_owned(),
            x: Axis::new("jobs", Unit::Count),
            y: Axis::new("speed-up", Unit::Number),
            ..Plot::default()
        };
        let mut summary = self.plain.abridged();
        let seconds = |seconds: f64| format!("{seconds:.1} s");
        for (tag, builds) in &grid {
            table.rows.extend(builds.iter().map(|build| {
                vec![
                    place(tag).into(),
                    Cell::count(build.jobs as usize),
                    Cell::number(build.wall_s(), seconds),
                    Cell::number(build.middle(|usage| usage.cpu_s), seconds),
                    Cell::number(build.peak_bytes().map(|bytes| bytes as f64), units::bytes),
                    Cell::number(build.speed_up, |speed_up| format!("{speed_up:.2}×")),
                    Cell::number(build.efficiency, units::percent),
                    Cell::exact(build.middle(|usage| Some(usage.kernels? as f64))),
                    Cell::number(
                        build.middle(|usage| Some(usage.library_bytes as f64)),
                        units::bytes,
                    ),
                    (!build.row.is_measured()).then(|| build.row.status.word()).into(),
                    build.longest_phases().into(),
                ]
            }));
            let points: Vec<_> = builds
                .iter()
                .filter_map(|build| Some(Point::new(build.jobs.into(), build.speed_up?)))
                .collect();
            let (place, memory) = (place(tag), units::bytes(self.memory as f64));
            summary.notes.extend((!points.is_empty()).then(|| match self.recommended(builds) {
                Some(build) if build.peak_bytes().is_none() => {
                    format!("{place}: use --jobs={}; its memory was not measured.", build.jobs)
                }
                Some(build) => format!("{place}: use --jobs={} within {memory}.", build.jobs),
                None => {
                    format!("{place}: no job count that was tried fits in {memory}; try fewer.")
                }
            }));
            plot.series.extend((points.len() > 1).then(|| Series::new(place, Style::Line, points)));
        }
        let plots = Vec::from_iter(Some(plot).filter(|plot| !plot.series.is_empty()));
        Summary {
            title: "TensileCreateLibrary".to_owned(),
            tables: vec![table.without_empty_columns()],
            plots,
            ..summary
        }
    }

    fn cases(&self) -> Vec<Case> {
        self.plain.cases()
    }
}
