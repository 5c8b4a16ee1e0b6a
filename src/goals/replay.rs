//! Lets a tuner be written as straight-line code. It is run from the top each time: a launch that
//! the journal has is handed back, and the first that it lacks ends the run as the next step.

use std::collections::HashMap;

use crate::engine::Step;
use crate::stats::{Arm, Judgement, Rule};
use crate::store::{Purpose, Record};

/// A value, or the launch that must be made before there can be one.
pub type Pending<T> = Result<T, Box<Step>>;

pub struct Replay<'a> {
    /// For each purpose, its launches that have not been handed back yet, last first.
    waiting: HashMap<Purpose, Vec<&'a Record>>,
}

impl<'a> Replay<'a> {
    pub fn new(records: &'a [Record]) -> Self {
        let mut waiting: HashMap<_, Vec<_>> = HashMap::new();
        for record in records.iter().rev() {
            waiting.entry(record.purpose.clone()).or_default().push(record);
        }
        Self { waiting }
    }

    pub fn launch(&mut self, purpose: Purpose, step: impl FnOnce() -> Step) -> Pending<&'a Record> {
        let recorded = self.waiting.get_mut(&purpose).and_then(Vec::pop);
        recorded.ok_or_else(|| Box::new(Step { purpose, ..step() }))
    }

    /// The interleaved gate on fresh launches. `time` launches one arm; an arm that fails is the error.
    pub fn gate(
        &mut self,
        rule: &Rule,
        seed: u64,
        mut time: impl FnMut(&mut Self, Arm) -> Pending<Option<f64>>,
    ) -> Pending<Result<Judgement, Arm>> {
        let (mut base, mut new) = (Vec::new(), Vec::new());
        loop {
            for _ in 0..2 {
                let arm = Arm::of_launch(seed, base.len() + new.len());
                let Some(time) = time(self, arm)? else { return Ok(Err(arm)) };
                (if arm == Arm::Base { &mut base } else { &mut new }).push(time);
            }
            if let Some(judgement) =
                rule.judge_pairs(&base, &new).filter(|_| !rule.wants_more(&base, &new))
            {
                return Ok(Ok(judgement));
            }
        }
    }
}
