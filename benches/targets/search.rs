//! How long the search takes to choose a candidate, by its own log.

use serde_json::json;

use crate::Options;
use crate::measure::Scoreboard;
use crate::support::Sandbox;

pub fn run(_: &Options, board: &mut Scoreboard) {
    for (what, fields, values) in [("4,096 points", 6, 4), ("10^9 points", 9, 10)] {
        let machine = Sandbox::bare();
        // A rough bowl with a region that fails, so that both models are at work.
        let client = machine.script(
            "client",
            r#"[ $(($1 * $2 % 5)) = 2 ] && exit 1
ns=100; for x; do ns=$((ns + (x - 3) * (x - 3) * 9 + ns * x % 7)); done; echo "{\"ns\": [$ns]}""#,
        );
        let names: Vec<_> = (0..fields).map(|field| format!("x{field}")).collect();
        let command: Vec<_> = [client.display().to_string()]
            .into_iter()
            .chain(names.iter().map(|name| format!("{{{name}}}")))
            .collect();
        let tunable = json!({"tunable": names});
        let sweep: serde_json::Map<_, _> =
            names.into_iter().map(|name| (name, json!(format!("1..{values}")))).collect();
        machine.write(
            "suite.yaml",
            json!({"problems": [{"kind": "command", "command": command, "fields": tunable, "sweep": sweep}]})
                .to_string(),
        );
        let log =
            machine.perfctl("tune search suite.yaml --budget 300 --seed 1 -v").exits(0).stderr;
        let ms = |line: &str| {
            Some(
                line.split_once("chose a candidate in ")?
                    .1
                    .strip_suffix(" µs")?
                    .parse::<f64>()
                    .ok()?
                    / 1e3,
            )
        };
        let mut times: Vec<f64> = log.lines().filter_map(ms).collect();
        assert_eq!(times.len(), 300);
        times.sort_by(f64::total_cmp);
        board.at_most(&format!("ms for the median of 300 choices in {what}"), times[150], 50.0);
        board.at_most("ms for the slowest", times[299], 50.0);
    }
}
