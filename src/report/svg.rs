//! Charts as inline SVG. The page's style sheet colours them.

use askama::filters::{Html, escape};

use super::summary::{Chart, Plot, Scale};
use super::units;

const WIDTH: f64 = 120.0;
const HEIGHT: f64 = 18.0;
const COLOURS: [&str; 6] = ["#2f6fdd", "#d9730d", "#1f8a4c", "#a23fb5", "#d1342f", "#888"];

fn path(class: &str, steps: impl IntoIterator<Item = String>) -> String {
    format!(r#"<path class="{class}" d="{}"/>"#, String::from_iter(steps))
}

fn line(points: impl Iterator<Item = (f64, f64)>) -> impl Iterator<Item = String> {
    points
        .enumerate()
        .map(|(index, (x, y))| format!("{}{x:.0} {y:.0}", if index == 0 { 'M' } else { 'L' }))
}

pub fn chart(chart: &Chart) -> String {
    let shapes = match chart {
        Chart::Interval { low, change, high, tolerance } => {
            // One scale for every row: linear near no change, and squeezed far from it.
            let x = |change: f64| {
                WIDTH / 2.0
                    * (1.0 + change.ln_1p() / (change.ln_1p().abs() + 3.0 * tolerance.max(0.01)))
            };
            let span = |from: f64, to: f64| {
                [format!("M{:.0} 9H{:.0}", x(from.max(-0.99)), x(to.min(1e9)))]
            };
            let zero = [format!("M{} 0v{HEIGHT}", WIDTH / 2.0)];
            [
                path("band", span(-tolerance, *tolerance)),
                path("base", zero),
                path("", span(*low, *high)),
                path("dot", span(*change, *change)),
            ]
            .concat()
        }
        Chart::Launches { base, new } => {
            let scale = Scale::of(base.iter().chain(new).copied()).at_least(0.02);
            let ticks = |times: &[f64], top: f64| {
                times
                    .iter()
                    .map(|time| format!("M{:.0} {top}v8", scale.share(*time) * WIDTH))
                    .collect::<Vec<_>>()
            };
            path("base", ticks(base, 0.0))
                + &path("", ticks(new, if base.is_empty() { 5.0 } else { 10.0 }))
        }
        Chart::Trend(times) => {
            let scale = Scale::of(times.iter().copied()).at_least(0.05);
            let across = WIDTH / (times.len().max(2) - 1) as f64;
            path(
                "",
                line(times.iter().enumerate().map(|(index, time)| {
                    (index as f64 * across, HEIGHT * (1.0 - scale.share(*time)))
                })),
            )
        }
    };
    format!(r#"<svg width="{WIDTH}" height="{HEIGHT}">{shapes}</svg>"#)
}

pub fn plot(plot: &Plot) -> String {
    let (xs, ys) = plot.scales();
    let place = |(x, y): &(f64, f64)| (70.0 + 480.0 * xs.share(*x), 200.0 - 180.0 * ys.share(*y));
    let text = |x: f64, y: f64, attributes: &str, text: &str| {
        let Ok(text) = escape(text, Html);
        format!(r#"<text x="{x}" y="{y}" {attributes}>{text}</text>"#)
    };
    let (end, middle) = (r#"text-anchor="end""#, r#"text-anchor="middle""#);
    let mut shapes = [
        path("axis", ["M70 20V200H550".to_owned()]),
        text(62.0, 204.0, end, &units::figure(ys.low)),
        text(62.0, 28.0, end, &units::figure(ys.high)),
        text(70.0, 12.0, "", &plot.y_label),
        text(70.0, 218.0, middle, &xs.low.to_string()),
        text(550.0, 218.0, middle, &xs.high.to_string()),
        text(310.0, 218.0, middle, &plot.x_label),
    ]
    .concat();
    for (index, series) in plot.series.iter().enumerate() {
        let colour = COLOURS[index % COLOURS.len()];
        let dots = series.points.iter().map(place).map(|(x, y)| format!("M{x:.0} {y:.0}h0"));
        shapes += &format!(
            r#"<g style="--new:{colour}">{}{}</g>"#,
            path("", line(series.points.iter().map(place))),
            path("dot", dots)
        );
        shapes += &text(
            570.0,
            30.0 + 16.0 * index as f64,
            &format!(r#"style="fill:{colour}""#),
            &series.name,
        );
    }
    format!(r#"<svg width="760" height="226" role="img">{shapes}</svg>"#)
}
