//! Maps of the size space, by pick and by loss, and speed against the token count.

use indexmap::{IndexMap, IndexSet};

use super::evidence::LEAST_LOSS;
use super::findings::{Finding, Kind};
use super::settings::{Scan, Span};
use super::strategy::Scanner;
use crate::report::{Axis, Plot, Point, Series, Style, Unit, units};

const MOST_MAPS: usize = 3;
const MOST_ROWS: usize = 40;
const MOST_SPEED_PLOTS: usize = 4;
/// The others share one colour.
const MOST_NAMED_PICKS: usize = 7;
const LARGE_LOSS: f64 = 0.25;

struct Plotter<'a> {
    scan: &'a Scan,
    scanner: &'a Scanner<'a>,
}

/// Of the lines with the worst findings, or else of the first.
pub fn of(scan: &Scan, scanner: &Scanner, findings: &[Finding]) -> Vec<Plot> {
    let plotter = Plotter { scan, scanner };
    let with_speed =
        findings.iter().filter(|finding| matches!(finding.kind, Kind::Cliff | Kind::Untuned));
    let mut worst: IndexSet<usize> = with_speed.filter_map(|finding| finding.line).collect();
    if worst.is_empty() || scan.is_of_workload {
        worst.extend(scan.suspects.iter().map(|suspect| suspect.line));
    }
    let mut plots = Vec::new();
    let maps: IndexSet<_> = worst.iter().map(|line| &scan.lines[*line].map).collect();
    for map in maps.into_iter().take(MOST_MAPS) {
        let mut rows =
            Vec::from_iter((0..scan.lines.len()).filter(|line| scan.lines[*line].map == *map));
        rows.sort_by_key(|line| worst.get_index_of(line).unwrap_or(usize::MAX));
        rows.truncate(MOST_ROWS);
        rows.sort_unstable();
        plots.extend([plotter.by_loss(map, &rows), plotter.by_pick(map, &rows)]);
    }
    plots.extend(worst.iter().take(MOST_SPEED_PLOTS).map(|line| plotter.speed(*line)));
    plots
}

impl Plotter<'_> {
    fn tokens_axis(&self) -> Axis {
        Axis::log(if self.scan.is_of_workload { "tokens" } else { "n" }, Unit::Count)
    }

    fn map(&self, title: String, caption: &str, rows: &[usize], series: Vec<Series>) -> Plot {
        let names = rows.iter().map(|line| self.scan.lines[*line].name.clone()).collect();
        let y = Axis::new("", Unit::Names(names));
        Plot {
            title,
            caption: caption.to_owned(),
            x: self.tokens_axis(),
            y,
            series,
            ..Plot::default()
        }
    }

    /// The jobs of a line that were timed, with their counts, in order.
    fn timed(&self, line: usize) -> Vec<(u64, usize)> {
        let mut timed = Vec::new();
        for (job, suspect) in self.scan.suspects.iter().enumerate() {
            if suspect.line == line && self.scanner.evidence[job].ns.is_some() {
                timed.push((suspect.tokens, job));
            }
        }
        timed.sort_unstable();
        timed
    }

    fn by_pick(&self, map: &str, rows: &[usize]) -> Plot {
        let mut picks: IndexMap<Option<usize>, (f64, Vec<Point>)> = IndexMap::new();
        for (row, line) in rows.iter().enumerate() {
            let spans = &self.scan.lines[*line].spans;
            for (place, &Span(first, last, pick)) in spans.iter().enumerate() {
                let end = spans.get(place + 1).map_or(last + 1, |next| next.0);
                let label = format!(
                    "{} from {first} to {last}",
                    pick.map_or("none", |pick| &self.scan.picks[pick])
                );
                let (width, points) = picks.entry(pick).or_default();
                *width += (end as f64 / first as f64).ln();
                points.extend(
                    [first, end].map(|count| Point::labelled(count as f64, row as f64, &label)),
                );
            }
        }
        picks.sort_by(|_, a, _, b| b.0.total_cmp(&a.0));
        let mut series = Vec::new();
        for (rank, (pick, (_, points))) in picks.into_iter().enumerate() {
            let name = match pick {
                None => "no_solution",
                Some(pick) if rank < MOST_NAMED_PICKS => &self.scan.picks[pick],
                Some(_) => "others",
            };
            series.push(Series::new(name, Style::Spans, points));
        }
        let caption = "Each bar is a range with one pick, and its colour is that pick's tile.";
        self.map(format!("Picks in {map}"), caption, rows, series)
    }

    fn by_loss(&self, map: &str, rows: &[usize]) -> Plot {
        let mut series =
            ["confirmed cliff", "looks 25% slower", "looks 10% slower", "no faster one found"]
                .map(|name| Series::new(name, Style::Dots, Vec::new()));
        for (row, line) in rows.iter().enumerate() {
            for (tokens, job) in self.timed(*line) {
                let evidence = &self.scanner.evidence[job];
                let loss = evidence
                    .cliff
                    .as_ref()
                    .map_or(evidence.seeming_loss(), |cliff| cliff.loss.change);
                let class = match loss {
                    _ if evidence.cliff.is_some() => 0,
                    LARGE_LOSS.. => 1,
                    LEAST_LOSS.. => 2,
                    _ => 3,
                };
                series[class].points.push(Point::labelled(
                    tokens as f64,
                    row as f64,
                    units::change(loss),
                ));
            }
        }
        series[0].style = Style::Rings;
        let caption = "Each dot is a size that was timed: the default against the best other solution that was tried.";
        self.map(format!("Loss in {map}"), caption, rows, series.into())
    }

    fn speed(&self, line: usize) -> Plot {
        let mut series = [
            ("confirmed cliff", Style::Rings),
            ("a faster solution", Style::Dots),
            ("the library's pick", Style::Line),
        ]
        .map(|(name, style)| Series::new(name, style, Vec::new()));
        for (tokens, job) in self.timed(line) {
            let evidence = &self.scanner.evidence[job];
            let flops = self.scanner.size(job).problem().work().map_or(0.0, |work| work.flops);
            let point = |ns: f64| Point::labelled(tokens as f64, flops / ns * 1e9, units::time(ns));
            series[0].points.extend(evidence.ns.filter(|_| evidence.cliff.is_some()).map(point));
            series[1].points.extend(
                evidence.best_ns().filter(|_| evidence.seeming_loss() >= LEAST_LOSS).map(point),
            );
            series[2].points.extend(evidence.ns.map(point));
        }
        let own = &self.scan.lines[line];
        let place = if self.scan.is_of_workload {
            own.name.clone()
        } else {
            format!("{}, {}", own.map, own.name)
        };
        Plot {
            title: format!("Speed of {place}"),
            caption: "A cliff is a dip in the line, with a faster solution above it.".to_owned(),
            x: self.tokens_axis(),
            y: Axis::new("FLOP/s", Unit::Large),
            series: series.into(),
            ..Plot::default()
        }
    }
}
