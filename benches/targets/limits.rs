//! Input past each limit on reading is refused quickly, and a large suite fits in little memory.

use std::time::Instant;

use crate::Options;
use crate::measure::{Scoreboard, once};
use crate::support::{Ran, Sandbox};

fn lines(count: u32, line: fn(u32) -> String) -> String {
    (1..=count).map(line).collect()
}

pub fn run(_: &Options, board: &mut Scoreboard) {
    let machine = Sandbox::bare();
    let loops =
        "for m in {1..2000}; do for n in {1..2000}; do hipblaslt-bench -m $m -n $n; done; done";
    let cases = [
        ("values.yaml", format!("problems: [{}1]", "{a: 1},".repeat(1_400_000))),
        ("deep.yaml", format!("problems: {}", "[".repeat(1_000_000))),
        ("rows.csv", format!("m,n,k\n{}", lines(1_100_000, |m| format!("{m},2,3\n")))),
        ("lines.log", lines(1_100_000, |m| format!("hipblaslt-bench -m {m} -n 2 -k 3\n"))),
        (
            "tests.yaml",
            lines(2, |k| format!("- {{function: matmul, M: 1..999, N: 1..999, K: {k}}}\n")),
        ),
        ("loops.sh", loops.to_owned()),
    ];
    for (name, text) in cases {
        machine.write(name, text);
        let mut capped = machine.program("sh");
        let line = format!("ulimit -v 1000000; exec \"$0\" suite {name} --dry-run");
        capped.args(["-c", &line, env!("CARGO_BIN_EXE_perfctl")]);
        let started = Instant::now();
        Ran::from(&mut capped).exits(2).logs("limit of");
        board.at_most(&format!("seconds to refuse {name}"), started.elapsed().as_secs_f64(), 5.0);
    }
    let entry = |m| {
        format!(
            "- {{kind: matmul, fields: {{m: {m}, n: 64, k: 32, transA: T, precision: bf16_r}}}}\n"
        )
    };
    machine.write("large.yaml", format!("problems:\n{}", lines(100_000, entry)));
    let cost = once(&mut machine.command("suite large.yaml --arch gfx942 --dry-run"));
    board.at_most("MB of memory for a suite of 100,000 problems", cost.peak_mb, 200.0);
}
