//! What the runner adds to its clients' time, with many GPUs and launches.

use crate::Options;
use crate::measure::{Scoreboard, side_by_side};
use crate::support::{Rule, Sandbox, Script};

pub fn run(_: &Options, board: &mut Scoreboard) {
    many_gpus(board);
    instant_launches(board);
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
