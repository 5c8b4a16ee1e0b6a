//! How many calls a launch makes. A time, not a count, is what brings a GPU to its sustained speed.

use super::{Step, Turn, estimate};
use crate::clients::Timer;
use crate::problem::Spec;
use crate::store::{KernelTime, Manifest, Purpose, Record};

/// Half is for warming up. On a real GPU this came as close to the sustained speed as thousands of calls.
pub const USUAL_SECONDS: f64 = 0.2;
const QUICK_SECONDS: f64 = 1.0;
/// A launch is timed for this many of its timer's ticks. That keeps a tick under 0.3% of the
/// time, even when the estimate of a call is six times too long.
const LEAST_TICKS: f64 = 2000.0;
const CALIBRATION_CALLS: u64 = 6;
const PROBE_CALLS: u64 = 2;

/// The most kernel time for a launch of the job, if its counts are to be lowered.
pub fn kernel_seconds(manifest: &Manifest, job: usize, spec: &Spec) -> Option<f64> {
    let by_time = manifest.plan.jobs[job].by_time || spec.has_adjustable_counts();
    match manifest.options.kernel_time {
        KernelTime::Seconds(seconds) => Some(seconds),
        KernelTime::Usual if by_time => Some(USUAL_SECONDS),
        _ if manifest.options.quick => Some(QUICK_SECONDS),
        _ => None,
    }
}

fn may_raise_counts(manifest: &Manifest, job: usize, step: &Step) -> bool {
    manifest.plan.jobs[job].by_time
        && manifest.options.kernel_time != KernelTime::Full
        && !manifest.options.only_lowers_counts
        && step.profiler.is_empty()
}

/// The time of one call in the first launch of the step's problem.
pub fn measured_call_seconds(step: &Step, earlier: &[Record]) -> Option<f64> {
    // The second half of a pair must not learn from the first, or their counts would differ.
    let hidden = usize::from(step.turn == Turn::ClosesPair);
    let known = &earlier[..earlier.len().saturating_sub(hidden)];
    let alike = known.iter().filter(|record| {
        record.variant == step.variant && record.purpose != Purpose::Probe && !record.profiled
    });
    alike.filter_map(Record::time_ns).next().map(|ns| ns / 1e9)
}

/// Sets the counts of `spec`. Where nothing says how long a call takes, the step becomes a short
/// launch that finds out, and the strategy then asks for its step again.
pub fn fit(
    manifest: &Manifest,
    job: usize,
    step: &mut Step,
    measured: Option<f64>,
    timer: Option<Timer>,
    spec: &mut Spec,
) {
    if matches!(step.purpose, Purpose::Probe | Purpose::FindOldSolution) {
        spec.limit_calls(PROBE_CALLS);
        return;
    }
    let Some(seconds) = kernel_seconds(manifest, job, spec) else { return };
    if may_raise_counts(manifest, job, step) && spec.has_default_counts() {
        spec.choose_counts();
    }
    let is_unknown = measured.is_none() && spec.has_adjustable_counts() && spec.work().is_none();
    if is_unknown && step.purpose == Purpose::Time && step.turn != Turn::ClosesPair {
        step.purpose = Purpose::Calibrate;
        step.turn = Turn::Queued;
        spec.limit_calls(CALIBRATION_CALLS);
        return;
    }
    let call = measured.unwrap_or_else(|| estimate::call_seconds(spec, manifest.arch.as_ref()));
    spec.limit_calls((seconds / call).round() as u64);
    if step.profiler.is_empty()
        && let Some(timer) = timer
    {
        let least = (LEAST_TICKS * timer.resolution_seconds / call).ceil() as u64;
        if spec.get(timer.count).and_then(|count| count.as_u64()).is_some_and(|count| count < least)
        {
            // A count that the field cannot hold leaves it as it is.
            let _ = spec.set(timer.count, &least.into());
        }
    }
}
