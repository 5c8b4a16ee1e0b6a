//! How soon perfctl answers, beside rrperf.

use crate::Options;
use crate::measure::{Scoreboard, side_by_side};
use crate::support::Sandbox;

pub fn run(options: &Options, board: &mut Scoreboard) {
    let machine = Sandbox::bare();
    let (help, list) = (|| machine.command("--help"), || machine.command("suite --list"));
    let Some(rrperf) = options.rrperf(&["--help"]) else {
        let [help, list] = side_by_side(21, [help(), list()]);
        board.note("--help", help);
        return board.note("suite --list", list);
    };
    let [help, list, rrperf] = side_by_side(11, [help(), list(), rrperf]);
    board.note("rrperf --help", rrperf);
    for (what, cost) in [("--help", help), ("suite --list", list)] {
        board.note(what, cost);
        board.at_least(
            &format!("{what}, times as fast as rrperf --help"),
            rrperf.seconds / cost.seconds,
            50.0,
        );
    }
}
