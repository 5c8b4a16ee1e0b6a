//! One problem on one model of GPU, over the runs. A run is named by its place among them.

use std::cmp::Ordering;
use std::sync::Arc;

use crate::compare::stored::differ_in_length;
use crate::compare::{KernelChange, Ruled, Slowdown};
use crate::digest::Digest;
use crate::outcome::Outcome;
use crate::stats::{self, Change, LOOKS_SLOWER};
use crate::store::Measured;

pub struct Trend {
    /// With the status, reason and log of the last failure, while it is failing.
    pub subject: Measured,
    pub device: usize,
    pub points: Vec<Point>,
    /// One for each run that had another solution or other code than the one before it.
    kernels: Vec<Kernel>,
    pub failed_runs: Vec<usize>,
    /// The runs that measured it for much longer or shorter than the run before.
    pub length_changes: Vec<usize>,
    last_calls: Option<u64>,
    pub changes: Vec<LevelChange>,
    pub trouble: Option<Trouble>,
    /// The reason of the policy's rule that accepts the trouble.
    pub accepted: Option<Arc<str>>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub run: usize,
    pub ns: f64,
}

struct Kernel {
    since: usize,
    solution: Option<Arc<str>>,
    code: Option<Digest>,
}

/// A step or a drift.
#[derive(Clone, Copy)]
pub struct LevelChange {
    /// The last run at the old level, and the first at the new one.
    pub before: usize,
    pub after: usize,
    /// 0.05 is 5% slower.
    pub share: f64,
    pub is_drift: bool,
}

impl LevelChange {
    pub fn is_slower_step(&self) -> bool {
        self.share > 0.0 && !self.is_drift
    }
}

/// What is still wrong in the newest run that has the problem.
#[derive(Clone, Copy)]
pub struct Trouble {
    pub kind: TroubleKind,
    /// The first run that shows it.
    pub since: usize,
    /// How much slower it is than before that run.
    pub share: f64,
    pub is_new: bool,
}

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TroubleKind {
    Failing,
    Slower,
    Drifting,
    /// Slower in its newest run alone, or since it has been measured for another length.
    Suspect,
}

/// The runs that had a problem and gave no time for it.
#[derive(Default)]
pub struct Unmeasured {
    failed: Vec<usize>,
    skipped: Vec<usize>,
    last: Option<Measured>,
}

pub struct TrendRule {
    pub min_change: f64,
    pub false_alarms: f64,
    pub first_new_run: usize,
}

impl Unmeasured {
    pub fn add(&mut self, run: usize, row: Measured) {
        if row.status.fails_run() {
            self.failed.push(run)
        } else {
            self.skipped.push(run)
        }
        self.last = Some(row.into_subject());
    }
}

impl Trend {
    pub fn new(row: &Measured, device: usize) -> Self {
        Self {
            subject: row.clone().into_subject(),
            device,
            points: Vec::new(),
            kernels: Vec::new(),
            failed_runs: Vec::new(),
            length_changes: Vec::new(),
            last_calls: None,
            changes: Vec::new(),
            trouble: None,
            accepted: None,
        }
    }

    /// `None` for a problem that was only ever skipped.
    pub fn of_failures(unmeasured: &Unmeasured, device: usize) -> Option<Self> {
        if unmeasured.failed.is_empty() {
            return None;
        }
        let mut trend = Self::new(unmeasured.last.as_ref()?, device);
        trend.add_failures(unmeasured);
        Some(trend)
    }

    pub fn add(&mut self, run: usize, row: &Measured) {
        let ns = stats::launch_time(&row.launch_times());
        let calls = row.calls_per_launch();
        if let Some(last) = self.points.last() {
            if last.run == run {
                return;
            }
            // A slower kernel gets fewer calls in the same time, which is no change of length.
            let length =
                |calls: Option<u64>, ns: f64| calls.map(|calls| (calls as f64 * ns) as u64);
            if differ_in_length(self.last_calls, calls)
                && differ_in_length(length(self.last_calls, last.ns), length(calls, ns))
            {
                self.length_changes.push(run);
            }
        }
        self.last_calls = calls;
        self.points.push(Point { run, ns });
        let (solution, code) = (row.solution.clone(), row.code());
        if self.kernels.last().is_none_or(|last| last.solution != solution || last.code != code) {
            self.kernels.push(Kernel { since: run, solution, code });
            self.subject.solution.clone_from(&row.solution);
        }
    }

    fn kernel_at(&self, run: usize) -> Option<&Kernel> {
        self.kernels.iter().rfind(|kernel| kernel.since <= run)
    }

    pub fn solution_at(&self, run: usize) -> Option<&str> {
        self.kernel_at(run)?.solution.as_deref()
    }

    pub fn kernel_change(&self, before: usize, after: usize) -> KernelChange {
        let [old_code, new_code] = [before, after].map(|run| self.kernel_at(run)?.code);
        KernelChange::by_names(self.solution_at(before), self.solution_at(after))
            .with_code(old_code, new_code)
    }

    /// The last run that measured it before its trouble began.
    pub fn last_good_run(&self) -> Option<usize> {
        let since = self.trouble?.since;
        self.points.iter().map(|point| point.run).rfind(|run| *run < since)
    }

    /// As in a gate, a problem that used to be measured and is now skipped has failed.
    pub fn add_failures(&mut self, unmeasured: &Unmeasured) {
        self.failed_runs.clone_from(&unmeasured.failed);
        if let Some(first) = self.points.first() {
            self.failed_runs.extend(unmeasured.skipped.iter().filter(|run| **run > first.run));
        }
        self.failed_runs.sort_unstable();
        self.failed_runs.dedup();
        if self.has_failed()
            && let Some(last) = &unmeasured.last
        {
            self.subject = Measured { part: self.subject.part.take(), ..last.clone() };
        }
    }

    /// The failures since it last worked.
    pub fn failing_runs(&self) -> &[usize] {
        let mut measured = self.points.iter().rev().map(|point| point.run);
        let last_good = measured.find(|run| self.failed_runs.binary_search(run).is_err());
        &self.failed_runs[self.failed_runs.partition_point(|run| Some(*run) < last_good)..]
    }

    pub fn times(&self) -> Vec<f64> {
        self.points.iter().map(|point| point.ns).collect()
    }

    /// `None` while it is failing, since an old time would pass for today's.
    pub fn latest_ns(&self) -> Option<f64> {
        if self.has_failed() { None } else { self.points.last().map(|point| point.ns) }
    }

    /// The run after `run` that measured it.
    fn next_run(&self, run: usize) -> usize {
        self.points[self.points.partition_point(|point| point.run <= run)].run
    }

    pub fn analyse(&mut self, rule: &TrendRule) {
        let times = self.times();
        let changes = stats::changes(&times, rule.min_change, rule.false_alarms);
        let run_at = |place: usize| self.points[place].run;
        let mut found = Vec::new();
        for change in &changes {
            let before = run_at(change.before);
            let after = run_at(change.after);
            found.push(LevelChange {
                before,
                after,
                share: change.share,
                is_drift: change.is_drift(),
            });
        }
        self.changes = found;
        self.trouble = match self.failing_runs().first() {
            Some(&since) => {
                let is_new = since >= rule.first_new_run;
                Some(Trouble { kind: TroubleKind::Failing, since, share: 0.0, is_new })
            }
            None => {
                let slowdown = self.lasting_slowdown(&changes, rule);
                let jump = self.jump(rule);
                slowdown.filter(|slowdown| slowdown.is_new).or(jump).or(slowdown)
            }
        };
    }

    /// The first new slowdown that later changes have not undone, or else the last old one.
    fn lasting_slowdown(&self, changes: &[Change], rule: &TrendRule) -> Option<Trouble> {
        let mut lasting = None;
        for (index, (change, found)) in changes.iter().zip(&self.changes).enumerate() {
            let factor: f64 = changes[index..].iter().map(|later| 1.0 + later.share).product();
            if change.share <= 0.0 || factor - 1.0 < rule.min_change {
                continue;
            }
            let since = self.next_run(found.before);
            let kind = if self.length_changes.iter().any(|run| (since..=found.after).contains(run))
            {
                TroubleKind::Suspect
            } else if found.is_drift {
                TroubleKind::Drifting
            } else {
                TroubleKind::Slower
            };
            let is_new = since >= rule.first_new_run || self.has_just_shown(change, rule);
            lasting = Some(Trouble { kind, since, share: factor - 1.0, is_new });
            if is_new {
                break;
            }
        }
        lasting
    }

    /// A step takes two runs or more to show, and a drift many. Either is new when it first does,
    /// or it could begin too early to be ever reported.
    fn has_just_shown(&self, change: &Change, rule: &TrendRule) -> bool {
        let old = self.points.partition_point(|point| point.run < rule.first_new_run);
        if old == self.points.len() {
            return false;
        }
        // A large step was reported as suspect in its first run. A small one was not reported at all.
        let times = self.times();
        let was_suspect = suspect_jump(&times[..old], rule).is_some();
        let known = if was_suspect && !change.is_drift() { self.points.len() - 1 } else { old };
        let earlier = stats::changes(&times[..known], rule.min_change, rule.false_alarms);
        // One more run can move the place of a change a little.
        let overlaps =
            |other: &Change| other.after + 1 >= change.before && other.before <= change.after + 1;
        !earlier.iter().any(|other| other.share > 0.0 && overlaps(other))
    }

    fn jump(&self, rule: &TrendRule) -> Option<Trouble> {
        let share = suspect_jump(&self.times(), rule)?;
        let since = self.points.last()?.run;
        let is_new = since >= rule.first_new_run;
        Some(Trouble { kind: TroubleKind::Suspect, since, share, is_new })
    }

    /// The trouble that no rule accepts.
    pub fn open_trouble(&self) -> Option<Trouble> {
        if self.accepted.is_some() { None } else { self.trouble }
    }

    /// What this problem alone makes of the newest runs.
    pub fn outcome(&self) -> Outcome {
        match self.open_trouble().filter(|trouble| trouble.is_new).map(|trouble| trouble.kind) {
            None => Outcome::Pass,
            Some(TroubleKind::Failing) => Outcome::Failed,
            Some(TroubleKind::Slower | TroubleKind::Drifting) => Outcome::Regressed,
            Some(TroubleKind::Suspect) => Outcome::Undecided,
        }
    }

    pub fn worst_first(&self, other: &Self) -> Ordering {
        let rank = |trend: &Self| match trend.open_trouble() {
            Some(trouble) => (!trouble.is_new, usize::from(trouble.kind != TroubleKind::Failing)),
            None => (true, 2),
        };
        let largest = |trend: &Self| {
            let sizes = trend.changes.iter().map(|change| change.share.abs());
            sizes.fold(trend.trouble.map_or(0.0, |trouble| trouble.share), f64::max)
        };
        rank(self).cmp(&rank(other)).then(largest(other).total_cmp(&largest(self)))
    }
}

/// How much slower the last time is, if that is too much to pass.
fn suspect_jump(times: &[f64], rule: &TrendRule) -> Option<f64> {
    let share = stats::last_jump(times, rule.false_alarms)?;
    (share >= LOOKS_SLOWER.max(rule.min_change)).then_some(share)
}

impl Ruled for Trend {
    fn subject(&self) -> &Measured {
        &self.subject
    }

    fn has_failed(&self) -> bool {
        !self.failing_runs().is_empty()
    }

    fn slowdown(&self) -> Option<Slowdown> {
        let share = self.trouble?.share;
        Some(Slowdown { share, base_ns: self.latest_ns()? / (1.0 + share) })
    }

    fn acceptance(&mut self) -> &mut Option<Arc<str>> {
        &mut self.accepted
    }
}
