//! The problems of `changes` that are timed only where harm is found.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::clients::Status;
use crate::compare::ProblemVerdict;
use crate::compare::changes::Changes;
use crate::digest::Digest;
use crate::stats::Verdict;
use crate::store::{Recorded, Run, Side};

/// The jobs that still wait for a reason to be timed.
pub fn waiting(
    changes: &Changes,
    run: &Run,
    recorded: Option<&Recorded>,
) -> Result<HashSet<usize>> {
    let jobs: HashMap<Digest, usize> =
        run.manifest.plan.problems().map(|problem| problem.id).zip(0..).collect();
    let jobs_of =
        |ids: &[Digest]| Vec::from_iter(ids.iter().filter_map(|id| jobs.get(id).copied()));
    let mut harmed = Vec::new();
    for change in &changes.planned {
        let mut is_harmed = false;
        for job in jobs_of(&change.sample) {
            is_harmed |= recorded.map_or(Ok(false), |recorded| shows_harm(recorded, job))?;
        }
        harmed.push(is_harmed);
    }
    let with_harm = || changes.planned.iter().zip(&harmed);
    let classes: HashSet<_> =
        with_harm().filter(|(_, is_harmed)| **is_harmed).map(|(change, _)| &change.class).collect();
    let mut waiting = HashSet::new();
    for (change, is_harmed) in with_harm() {
        let is_near_harm = change.sample.is_empty() && classes.contains(&change.class);
        if !is_harmed && !is_near_harm {
            waiting.extend(jobs_of(&change.follow_ups));
        }
    }
    Ok(waiting)
}

fn shows_harm(recorded: &Recorded, job: usize) -> Result<bool> {
    let Some(verdict) = recorded.decision::<ProblemVerdict>(job)? else { return Ok(false) };
    Ok(verdict.parts.iter().any(|part| part.judgement.verdict == Verdict::Slower)
        || recorded
            .of(job)?
            .iter()
            .any(|record| record.side == Side::New && record.status() == Status::Wrong))
}
