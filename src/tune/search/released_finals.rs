//! The finals of format 1, in which each finalist in turn met the best so far. The first release stored
//! no decisions, so its searches are read through this, and those that it began are finished by it.

use std::collections::VecDeque;

use super::choice::{Trial, fastest_first};
use super::finals::{FINALISTS, Finals, checked, compare};
use crate::engine::{Pending, Replay};
use crate::stats::{Arm, Rule};
use crate::store::{Purpose, Record};

/// Today's finals begin with another stage.
pub fn were_begun(records: &[Record]) -> bool {
    let first = records.iter().find(|record| !matches!(record.purpose, Purpose::Try(_)));
    first.is_some_and(|record| record.purpose == Purpose::Confirm)
}

pub fn hold(replay: &mut Replay, trials: &[Trial], rule: Rule, seed: u64) -> Pending<Finals> {
    let mut finals = Finals::default();
    let mut waiting = VecDeque::from(fastest_first(trials));
    let mut beaten = Vec::new();
    while beaten.len() + 1 < FINALISTS
        && let Some(challenger) = waiting.pop_front()
    {
        let first = replay.launch(checked(&trials[challenger], Purpose::Confirm))?;
        let Some(ns) = first.time_ns() else {
            finals.failed.push(challenger);
            continue;
        };
        finals.times.insert(challenger, vec![ns]);
        let Some(champion) = finals.winner else {
            finals.winner = Some(challenger);
            continue;
        };
        let paired = compare(replay, [&trials[champion], &trials[challenger]], rule, seed)?;
        finals.add_times([champion, challenger], &paired);
        match paired.judgement() {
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
