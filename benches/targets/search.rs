use crate::Options;
use crate::measure::Scoreboard;

pub fn run(_options: &Options, _board: &mut Scoreboard) {}
