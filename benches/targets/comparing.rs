//! Comparing two of rrperf's directories, beside rrperf itself.

use crate::Options;
use crate::measure::{Scoreboard, once, side_by_side};
use crate::support::{Rule, Sandbox, Script, entries};

/// Two directories with only rrperf's own files in them, which a stand-in of its client wrote.
fn directories(machine: &Sandbox, version: Option<&str>, results: usize) -> [String; 2] {
    machine.write(
        "suite.yaml",
        format!(
            "problems: [{{kind: gemm, fields: {{numOuter: 10}}, sweep: {{M: 1001..{}}}}}]",
            1000 + results
        ),
    );
    // One launch a side decides only a large change, and a comparison that decides nothing does not pass.
    [("base", 3.0), ("new", 1.0)].map(|(side, slowdown)| {
        let script = Script::with([Rule::slowdown("--M=1001 ", slowdown)]);
        machine.build("build", Script { rocroller_version: version.map(str::to_owned), ..script });
        let parent = format!("{side}-{}-{results}", version.unwrap_or("newest"));
        machine
            .perfctl(&format!("suite suite.yaml --build-dir build --launches 1 --rundir {parent}"))
            .exits(0);
        let run = entries(&machine.path(parent), "").remove(0);
        std::fs::remove_file(run.join("run.json")).unwrap();
        std::fs::remove_dir_all(run.join("journal")).unwrap();
        run.display().to_string()
    })
}

pub fn run(options: &Options, board: &mut Scoreboard) {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let compare = |[base, new]: &[String; 2]| machine.command(&format!("compare {base} {new}"));
    // Each rrperf reads only the files of its own time's client.
    let is_read = |version: &Option<&str>| {
        let [base, new] = directories(&machine, *version, 2);
        options
            .rrperf(&["compare", &base, &new])
            .is_none_or(|mut rrperf| rrperf.output().unwrap().status.success())
    };
    let version = [None, Some("2025-09"), Some("rocm-7.0")]
        .into_iter()
        .find(is_read)
        .expect("rrperf reads no form of result");
    let small = directories(&machine, version, 1_000);
    match options.rrperf(&["compare", &small[0], &small[1]]) {
        Some(rrperf) => {
            let [perfctl, rrperf] = side_by_side(3, [compare(&small), rrperf]);
            board.note("1,000 results", perfctl);
            board.note("rrperf compare", rrperf);
            board.at_least("times as fast as rrperf", rrperf.seconds / perfctl.seconds, 50.0);
        }
        None => board.note("1,000 results", once(&mut compare(&small))),
    }
    let large = once(&mut compare(&directories(&machine, None, 10_000)));
    board.note("10,000 results", large);
    board.at_most("MB of memory for 10,000", large.peak_mb, 100.0);
}
