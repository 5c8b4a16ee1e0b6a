//! What the runner adds to its clients' time, with many GPUs, launches and problems.

use crate::Options;
use crate::measure::{Scoreboard, once, side_by_side};
use crate::support::{Rule, Sandbox, Script};

const FORMATS: [&str; 5] = ["json", "csv", "md", "junit", "html"];

pub fn run(_: &Options, board: &mut Scoreboard) {
    many_gpus(board);
    instant_launches(board);
    many_problems(board);
}

/// 64 problems whose launches take from 0.1 s to 1.6 s, with the longest last in the suite.
fn many_gpus(board: &mut Scoreboard) {
    let machine = Sandbox::with_gpus(&["gfx942"; 8]);
    let lengths = [100, 150, 200, 300, 400, 600, 900, 1600];
    machine.build(
        "build",
        Script::with(lengths.map(|ms| Rule::sleep(&format!("-k {} ", ms * 64), ms))),
    );
    let sweep = format!("n: 128, k: {:?}, m: 4001..4008", lengths.map(|ms| ms * 64));
    machine.write("suite.yaml", format!("problems: [{{kind: matmul, sweep: {{{sweep}}}}}]"));
    let on = |devices| {
        machine.command(&format!(
            "suite suite.yaml --build-dir build --launches 2 --devices {devices}"
        ))
    };
    let [one, eight] = side_by_side(1, [on("0"), on("all")]);
    board.note("64 uneven problems on 1 GPU", one);
    board.note("on 8 GPUs", eight);
    board.at_least("speed-up on 8 GPUs", one.seconds / eight.seconds, 7.5);
}

fn instant_launches(board: &mut Scoreboard) {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.write("suite.yaml", "problems: [{kind: matmul, sweep: {n: 128, k: 128, m: 1..1000}}]");
    let suite = "suite suite.yaml --build-dir build --launches 1";
    machine.write("bare.sh", machine.perfctl(&format!("{suite} --dry-run")).exits(0).stdout);
    let mut script = machine.program("sh");
    script.args(["-e", "bare.sh"]);
    let [perfctl, script] = side_by_side(5, [machine.command(suite), script]);
    assert_eq!(machine.calls().len(), 2 * 5 * 1000);
    board.note("1,000 launches", perfctl);
    board.note("the same from a shell script", script);
    board.at_most("time over the script's", perfctl.seconds / script.seconds, 2.0);
}

/// At the default launches. Problems share processes, without which this would take over an hour.
fn many_problems(board: &mut Scoreboard) {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build_with_yaml("build", Script::default());
    let [few, many] = [10_000, 100_000].map(|count| {
        machine.write(
            "suite.yaml",
            format!("problems: [{{kind: matmul, sweep: {{n: 128, k: 128, m: 1..{count}}}}}]"),
        );
        once(&mut machine.command("suite suite.yaml --build-dir build"))
    });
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
    // The stand-ins have no noise, so each problem is decided in three pairs.
    let gate = once(&mut machine.command("suite suite.yaml --build-dir build --against build"));
    board.note("a gate on 100,000 problems", gate);
    board.at_most("MB of memory for that gate", gate.peak_mb, 200.0);
    for format in FORMATS {
        let shown = once(&mut machine.command(&format!("show latest --format {format}")));
        board.note(&format!("its report as {format}"), shown);
    }
}
