//! From a gate's journal to its comparisons.

use anyhow::Result;
use serde::Deserialize;

use super::strategy::{Decision, Evidence, Interleave, JudgedPart, timed};
use super::surroundings::Surroundings;
use super::{Gate, Sameness, shard_note};
use crate::compare::{self, Comparison, Comparisons, Crashes, Method, Whole};
use crate::engine::{self, Launch, Strategy};
use crate::stats::Verdict;
use crate::store::{History, Measured, Origin, Record, Run, Side};
use crate::text::counted;

impl Gate {
    /// The comparisons under the gate's own policy, as of the day that it began.
    pub fn judged(&self, run: &Run, history: &History) -> Result<Comparisons> {
        let mut comparisons = self.comparisons(run, history)?;
        comparisons.notes.extend(shard_note(&run.manifest));
        comparisons.judge(&self.policy, run.manifest.started.date_naive());
        if let Some(stored) = history.concluded.as_ref().filter(|_| history.is_concluded()) {
            comparisons.whole = Whole::deserialize(&stored.findings)?;
        }
        Ok(comparisons)
    }

    /// The verdict on each problem. The caller has them judged together.
    pub fn comparisons(&self, run: &Run, history: &History) -> Result<Comparisons> {
        let (base, new) = (Origin::of_run(run, Side::Base), Origin::of_run(run, Side::New));
        let mut all = Comparisons::new(Method::Interleaved, self.rule, base, new);
        all.strict = self.strict;
        let mut strategy = Interleave::new(self, run);
        strategy.review(history)?;
        let unfinished = engine::unfinished(run, history, &mut strategy)?;
        all.unfinished = unfinished.len();
        let mut surroundings = Surroundings::default();
        for job in 0..run.manifest.plan.jobs.len() {
            let records = &*history.of(job)?;
            surroundings.observe(run.problem(job), records);
            let new_failed = timed(records)
                .any(|record| record.side == Side::New && record.status().fails_run());
            if timed(records).count() < 2 && !new_failed {
                let is_unchanged =
                    unfinished.binary_search(&job).is_err() && !self.has_nothing_to_compare();
                add_untimed(&mut all, run, job, is_unchanged);
                continue;
            }
            let decision = match history.decision(job)? {
                Some(stored) => stored,
                None => {
                    Decision { parts: Evidence::of(self, run, records).parts, explanation: None }
                }
            };
            let first = all.rows.len();
            add_rows(&mut all, run, records, &decision.parts);
            if let Some(row) = all.rows.get_mut(first) {
                row.crashes = Crashes::in_launches(records);
            }
            for row in &mut all.rows[first..] {
                if row.verdict == Verdict::Slower {
                    row.reason = decision.explanation.as_deref().map(Into::into);
                }
            }
        }
        surroundings.describe(&mut all);
        let sameness = self.sameness.clone().unwrap_or_else(|| Sameness::of(&run.manifest));
        all.gaps.extend(sameness.gaps);
        all.warnings.extend(sameness.warnings);
        self.describe_reach(&strategy, &mut all);
        if let Some(shard) = run.manifest.options.shard {
            // Each shard tests its own whole, and `show` tests them all together.
            all.shards = shard.of + 1;
        }
        Ok(all)
    }

    fn describe_reach(&self, strategy: &Interleave, all: &mut Comparisons) {
        let Some((sample, reach)) = strategy.sample.as_ref().zip(self.reach.as_ref()) else {
            return;
        };
        let (unchanged, size) = (all.count(Verdict::Unchanged), sample.members.len());
        if reach.variables {
            all.notes.push("The builds' variables differ, so every problem is timed.".to_owned());
        } else if sample.has_moved {
            all.warnings.push(
                "Some problems that looked unchanged had a different speed or failed, so every problem is timed.".to_owned(),
            );
        } else if unchanged > 0 && all.unfinished > 0 {
            all.gaps.push(
                "The gate stopped early, so it cannot tell whether the problems that it did not time are unchanged.".to_owned(),
            );
        } else if unchanged > 0 {
            all.notes.push(format!(
                "The same code runs on both sides for {}, which were not timed. A random sample of {size} more like them was timed, and its speed did not change.",
                counted(unchanged, "problem")
            ));
        }
        if unchanged > 0 && reach.host_library {
            all.notes.push(
                "The host library differs too, so the problems with the shortest calls were timed as well.".to_owned(),
            );
        }
    }
}

/// A row for each part of a problem that has been launched.
pub fn add_rows(all: &mut Comparisons, run: &Run, records: &[Record], parts: &[JudgedPart]) {
    let base = Measured::of_job(run, records, Side::Base);
    let new = Measured::of_job(run, records, Side::New);
    for (base, new) in compare::pair_up(base, new, &[]) {
        all.add(base, new, |_, new| {
            parts.iter().find(|judged| judged.part == new.part).map(|judged| judged.judgement)
        });
    }
}

fn add_untimed(all: &mut Comparisons, run: &Run, job: usize, is_unchanged: bool) {
    let planned = &run.manifest.plan.jobs[job];
    let subject = Measured { calls: planned.calls, ..Measured::unlaunched(&planned.problem) };
    if is_unchanged {
        let reason = "both builds run the same kernel";
        all.rows.push(Comparison::untimed(subject, Verdict::Unchanged, reason));
    } else if Launch::preview(&run.manifest, job).is_impossible_here() {
        all.skipped += 1;
    } else {
        let reason = "not launched on both sides";
        all.rows.push(Comparison::untimed(subject, Verdict::Inconclusive, reason));
    }
}
