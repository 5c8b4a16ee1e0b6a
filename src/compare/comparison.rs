//! The verdict on one problem. It keeps no samples, which would be most of a large gate's memory.

use std::sync::Arc;

use super::{Crashes, KernelChange, differences, lookup};
use crate::clients::Status;
use crate::stats::{Judgement, Sample, Verdict};
use crate::store::Measured;

#[derive(Debug)]
pub struct Comparison {
    pub verdict: Verdict,
    /// Present when both sides were measured.
    pub judgement: Option<Judgement>,
    pub base: Option<Times>,
    pub new: Option<Times>,
    pub base_failed: bool,
    /// It is inconclusive, and too suspect to pass.
    pub looks_slower: bool,
    /// The new side has an answer that nothing checked.
    pub is_unchecked: bool,
    /// Those of its whole problem, in that problem's first row.
    pub crashes: Crashes,
    /// A rule of the policy expects it to fail.
    pub may_crash: bool,
    /// What the verdict is about: the new side's row, or the baseline's where there is none.
    pub subject: Measured,
    /// Why it has no change, or what it would take to decide it.
    pub reason: Option<Box<str>>,
    pub base_solution: Option<Arc<str>>,
    pub kernel_change: KernelChange,
    differences: Box<[String]>,
    /// Its time in each run of the history, and then in the new one.
    pub trend: Box<[f64]>,
    /// A rule of the policy matches it, so it stays out of the tests of the whole.
    pub is_under_rule: bool,
    /// The reason of the rule that accepts its slowdown or failure.
    pub accepted: Option<Arc<str>>,
}

/// A side whose timings can be trusted.
#[derive(Debug)]
pub struct Times {
    pub median_ns: f64,
    pub lookup_ns: Option<f64>,
    pub samples: Box<[Sample]>,
}

impl Times {
    fn of(row: &Measured) -> Option<Self> {
        // Made at its exact size. One that grows and then shrinks leaves holes in a large gate's heap.
        let timed = row.launches.iter().zip(row.launch_times());
        let samples = timed.map(|(launch, ns)| Sample { ns, process: launch.process }).collect();
        Some(Self { median_ns: row.median_ns()?, lookup_ns: row.lookup_ns(), samples })
    }

    pub fn launch_times(&self) -> Vec<f64> {
        self.samples.iter().map(|sample| sample.ns).collect()
    }
}

impl Comparison {
    /// `None` when there is nothing to say: neither side was measured, and the new one did not fail.
    pub(super) fn new(
        base: Option<Measured>,
        new: Option<Measured>,
        judge: impl FnOnce(&Measured, &Measured) -> Option<Judgement>,
    ) -> Option<Self> {
        let sides = [base.as_ref(), new.as_ref()];
        let measured = sides.map(|side| side.filter(|row| row.is_measured()));
        let [base_failed, new_failed] =
            sides.map(|side| side.is_some_and(|row| row.status.fails_run()));
        // A problem that the baseline had no kernel for is new, and has not got slower.
        let base_failed =
            base_failed && base.as_ref().is_some_and(|row| row.status != Status::NoSolution);
        let [base_fault, new_fault] = sides.map(|side| fault(side?));
        let judgement = measured[0].zip(measured[1]).and_then(|(base, new)| judge(base, new));
        let slower_lookup = match (measured, judgement) {
            ([Some(base), Some(new)], Some(judgement)) => lookup::slowdown(base, new, judgement),
            _ => None,
        };
        let judgement = slower_lookup.as_ref().map(|(slower, _)| *slower).or(judgement);
        let (verdict, reason) = match (measured, judgement) {
            _ if new_failed => (Verdict::Failed, new_fault),
            (_, Some(judgement)) => (judgement.verdict, what_would_decide(judgement)),
            ([Some(_), None], _) => {
                (Verdict::Missing, new_fault.or(Some("measured only in the baseline".to_owned())))
            }
            ([None, Some(_)], _) => {
                let verdict = if base_failed { Verdict::Inconclusive } else { Verdict::New };
                (verdict, base_fault.map(|fault| format!("on the baseline: {fault}")))
            }
            _ => return None,
        };
        let [base_times, new_times] = measured.map(|side| Times::of(side?));
        let mut differences = match sides.map(|side| side?.facts()) {
            [Some(base), Some(new)] => differences::between(base, new),
            _ => Vec::new(),
        };
        differences.splice(..0, slower_lookup.map(|(_, why)| why));
        let [base_solution, new_solution] = sides.map(|side| side?.solution.clone());
        let [base_code, new_code] = sides.map(|side| side?.code());
        let calls = sides.into_iter().rev().find_map(|side| side?.calls);
        let by_names = KernelChange::by_names(base_solution.as_deref(), new_solution.as_deref());
        let is_unchecked = new.as_ref().is_some_and(Measured::is_unchecked);
        let subject = Measured { calls, ..new.or(base)?.into_subject() };
        Some(Self {
            judgement,
            base: base_times,
            new: new_times,
            base_failed,
            is_unchecked,
            reason: reason.map(Into::into),
            kernel_change: by_names.with_code(base_code, new_code),
            base_solution,
            differences: differences.into(),
            ..Self::untimed(subject, verdict, "")
        })
    }

    /// For a problem that was not timed on both sides.
    pub fn untimed(subject: Measured, verdict: Verdict, reason: &str) -> Self {
        Self {
            verdict,
            judgement: None,
            base: None,
            new: None,
            base_failed: false,
            looks_slower: false,
            is_unchecked: verdict == Verdict::Unchanged && subject.has_answer(),
            crashes: Crashes::default(),
            may_crash: false,
            subject,
            reason: Some(reason.into()),
            base_solution: None,
            kernel_change: KernelChange::Unknown,
            differences: Box::default(),
            trend: Box::default(),
            is_under_rule: false,
            accepted: None,
        }
    }

    fn kernel_in_words(&self) -> String {
        self.kernel_change.describe(self.base_solution.as_deref(), self.subject.solution.as_deref())
    }

    /// What differs between the sides beside their times, in words.
    pub fn differences(&self) -> Vec<String> {
        let differs = self.kernel_change == KernelChange::OtherSolution;
        differs
            .then(|| self.kernel_in_words())
            .into_iter()
            .chain(self.differences.iter().cloned())
            .collect()
    }

    /// A slower row begins with what became of its kernel, even if that is nothing or not known.
    pub fn remarks(&self) -> Vec<String> {
        let reason = self.reason.as_deref().map(str::to_owned);
        if self.verdict != Verdict::Slower {
            return reason.into_iter().chain(self.differences()).collect();
        }
        [self.kernel_in_words()]
            .into_iter()
            .chain(reason)
            .chain(self.differences.iter().cloned())
            .collect()
    }

    /// 0.05 is 5% slower. It is 0 without a judgement.
    pub fn change(&self) -> f64 {
        self.judgement.map_or(0.0, |judgement| judgement.change)
    }

    /// The mean logarithm of new time over base time in so many of its pairs.
    pub(super) fn log_ratio_of_first(&self, pairs: usize) -> Option<f64> {
        let both = self.base.as_ref()?.samples.iter().zip(&self.new.as_ref()?.samples);
        Some(
            both.take(pairs).map(|(base, new)| (new.ns / base.ns).ln()).sum::<f64>() / pairs as f64,
        )
    }

    /// Its place in a report: what the policy accepts comes after what needs a look.
    pub(super) fn rank(&self) -> Option<usize> {
        let verdict = if self.accepted.is_some() { Verdict::New } else { self.verdict };
        Verdict::WORST_FIRST.iter().position(|other| *other == verdict)
    }
}

fn fault(row: &Measured) -> Option<String> {
    let status = row.status.word();
    let reason = row.reason.as_deref().unwrap_or_default();
    let says_status = reason.starts_with(status);
    let fault = if says_status { reason.to_owned() } else { format!("{status}: {reason}") };
    (row.status != Status::Ok).then_some(fault)
}

fn what_would_decide(judgement: Judgement) -> Option<String> {
    if judgement.verdict != Verdict::Inconclusive {
        return None;
    }
    // A verdict takes more proof than an interval does, since many problems share the false alarms.
    let mut words = match judgement.bounds {
        Some((low, _)) if low > 0.0 => vec!["likely slower, but not proven".to_owned()],
        Some((_, high)) if high < 0.0 => vec!["likely faster, but not proven".to_owned()],
        _ => Vec::new(),
    };
    words.extend(
        judgement.needed.map(|count| format!("about {count} launches a side would decide it")),
    );
    (!words.is_empty()).then(|| words.join("; "))
}
