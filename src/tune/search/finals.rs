//! The gates between a search's best candidates. Only fresh launches count, so a lucky first one
//! cannot win.
//!
//! The first release stored no decision, so its finished searches are read through `hold` too. A
//! change to the order of these gates needs a copy of this one in `store/migrate`.

use std::collections::{HashMap, VecDeque};

use super::choice::Trial;
use crate::engine::{Step, Turn};
use crate::goals::replay::{self, Pending, Replay};
use crate::problem::Spec;
use crate::stats::{Arm, Judgement, Rule};
use crate::store::Purpose;

/// The candidates that meet in the gate, the leader included.
pub const FINALISTS: usize = 3;

/// Candidates are named by their place among the trials.
#[derive(Default)]
pub struct Finals {
    pub winner: Option<usize>,
    /// The times of each finalist's fresh launches.
    pub times: HashMap<usize, Vec<f64>>,
    /// The winner's change against the closest of those that it beat.
    pub lead: Option<Judgement>,
    pub failed: Vec<usize>,
}

pub fn hold(replay: &mut Replay, trials: &[Trial], rule: &Rule, seed: u64) -> Pending<Finals> {
    let mut waiting: Vec<usize> =
        (0..trials.len()).filter(|trial| trials[*trial].ns.is_some()).collect();
    waiting.sort_by(|a, b| trials[*a].ns.unwrap_or(0.0).total_cmp(&trials[*b].ns.unwrap_or(0.0)));
    let mut finals = Finals::default();
    let (mut waiting, mut beaten) = (VecDeque::from(waiting), Vec::new());
    while beaten.len() + 1 < FINALISTS
        && let Some(challenger) = waiting.pop_front()
    {
        let Some(ns) = replay.launch(checked(&trials[challenger]))?.time_ns() else {
            finals.failed.push(challenger);
            continue;
        };
        finals.times.insert(challenger, vec![ns]);
        let Some(champion) = finals.winner else {
            finals.winner = Some(challenger);
            continue;
        };
        let trial_of = |arm| if arm == Arm::Base { champion } else { challenger };
        let gated = replay.gate(rule, seed, &[1.0], |_, arm| checked(&trials[trial_of(arm)]))?;
        finals.times.entry(champion).or_default().extend(replay::times(&gated.base[0]));
        finals.times.entry(challenger).or_default().extend(replay::times(&gated.new[0]));
        match gated.judgement {
            Ok(judgement) if judgement.change < 0.0 => {
                beaten.push(champion);
                finals.winner = Some(challenger);
                finals.lead = Some(judgement);
            }
            Ok(judgement) => {
                beaten.push(challenger);
                let lead = judgement.reversed();
                if finals.lead.is_none_or(|held| held.change <= lead.change) {
                    finals.lead = Some(lead);
                }
            }
            Err(Arm::New) => finals.failed.push(challenger),
            Err(Arm::Base) => {
                finals.failed.push(champion);
                finals.winner = Some(challenger);
                finals.lead = None;
                // Losing to a candidate that then failed says nothing against them.
                while let Some(earlier) = beaten.pop() {
                    waiting.push_front(earlier);
                }
            }
        }
    }
    Ok(finals)
}

/// A suite may turn the answer check off to search faster, but not for a winner.
fn checked(trial: &Trial) -> Step {
    let problem = trial.problem.edited(|spec| match spec {
        Spec::Gemm(_) => spec.set("noCheck", &false.into()),
        _ => Ok(()),
    });
    let variant = Some(problem.unwrap_or_else(|_| trial.problem.clone()));
    Step { purpose: Purpose::Confirm, variant, turn: Turn::AtOnce, ..Step::default() }
}
