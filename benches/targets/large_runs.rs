//! The memory of a run and of a gate on 100,000 problems, and of their reports.

use crate::Options;
use crate::measure::{Cost, Scoreboard, once};
use crate::support::{Sandbox, Script};

const FORMATS: [&str; 5] = ["json", "csv", "md", "junit", "html"];

/// At the default launches.
pub fn plain(_: &Options, board: &mut Scoreboard) {
    let machine = batching_machine();
    let few = suite_of(&machine, 10_000, "");
    let many = suite_of(&machine, 100_000, "");
    board.note("10,000 problems", few);
    board.note("100,000 problems", many);
    board.at_most("MB of memory for 100,000", many.peak_mb, 200.0);
    for format in FORMATS {
        let shown = once(&mut machine.command(&format!("show latest --format {format}")));
        board.at_most(&format!("MB to report them as {format}"), shown.peak_mb, 200.0);
    }
    // "The same", within what one run differs from the next.
    board.at_most(
        "cost of a launch at 100,000 over 10,000",
        many.seconds / few.seconds / 10.0,
        1.2,
    );
}

/// The stand-ins have no noise, so each problem is decided in three pairs.
pub fn gate(_: &Options, board: &mut Scoreboard) {
    let machine = batching_machine();
    let gate = suite_of(&machine, 100_000, "--against build");
    board.note("a gate on 100,000 problems", gate);
    board.at_most("MB of memory for that gate", gate.peak_mb, 200.0);
    for format in FORMATS {
        let shown = once(&mut machine.command(&format!("show latest --format {format}")));
        board.note(&format!("its report as {format}"), shown);
    }
}

/// Problems share processes, without which a run would take over an hour.
fn batching_machine() -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build_with_yaml("build", Script::default());
    machine
}

fn suite_of(machine: &Sandbox, count: usize, options: &str) -> Cost {
    machine.write(
        "suite.yaml",
        format!("problems: [{{kind: matmul, sweep: {{n: 128, k: 128, m: 1..{count}}}}}]"),
    );
    once(&mut machine.command(&format!("suite suite.yaml --build-dir build {options}")))
}
