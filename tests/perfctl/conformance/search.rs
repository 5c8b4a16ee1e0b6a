//! The search on a real tuning landscape, replayed through a stand-in client.

use indexmap::{IndexMap, IndexSet};
use serde_json::json;

use crate::support::{Sandbox, corpus};

const SEEDS: u32 = 20;

#[test]
#[ignore = "needs PERFCTL_CORPUS, and --release to be quick"]
fn slow_a_budget_of_100_ends_within_2_percent_of_the_best() {
    let text = std::fs::read_to_string(corpus("search/h100-tilings.csv")).unwrap();
    let mut rows = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let names = rows.next().unwrap();
    let (first, time) = (names.len() - 7, names.len() - 1);
    let mut shapes: IndexMap<_, Vec<_>> = IndexMap::new();
    rows.for_each(|row| shapes.entry(row[..first].join("x")).or_default().push(row));
    assert_eq!(shapes.len(), 2);
    for (shape, rows) in shapes {
        let machine = Sandbox::bare();
        let timed =
            || rows.iter().filter_map(|row| Some((row, row[time].parse::<f64>().ok()? * 1e3)));
        machine.write(
            "table",
            timed()
                .map(|(row, ns)| {
                    format!("{{\"ns\": [{ns}], \"at\": \"{}\"}}\n", row[first..time].join(" "))
                })
                .collect::<String>(),
        );
        let values = |column: usize| {
            rows.iter().map(|row| row[column].parse::<u32>().unwrap()).collect::<IndexSet<_>>()
        };
        let sweep: IndexMap<_, _> =
            (first..time).map(|column| (names[column], values(column))).collect();
        let pattern: Vec<_> = sweep.keys().map(|name| format!("{{{name}}}")).collect();
        let command = json!(["grep", "-F", format!("\"{}\"", pattern.join(" ")), "table"]);
        let fields = json!({"tunable": names[first..time]});
        machine.write(
            "suite.yaml",
            json!({"problems": [{"kind": "command", "command": command, "fields": fields, "sweep": sweep}]})
                .to_string(),
        );
        let best = timed().map(|(_, ns)| ns).fold(f64::MAX, f64::min);
        let distance = |seed| {
            let ran = machine.perfctl(&format!(
                "tune search suite.yaml --budget 100 --seed {seed} --format json"
            ));
            ran.exits(0).list("best")[0]["median_ns"].as_f64().unwrap() / best - 1.0
        };
        let distances: Vec<f64> = (0..SEEDS).map(distance).collect();
        let mean = distances.iter().sum::<f64>() / f64::from(SEEDS);
        println!("{shape}: {:.2}% from the best; {distances:.3?}", mean * 100.0);
        assert!(mean <= 0.02);
    }
}
