//! Judges the time that a library takes to choose a solution. An application such as PyTorch asks at
//! every call, while the last kernel runs, so the longer of the two sets its pace.

use crate::machine::roofline;
use crate::stats::{Judgement, Verdict};
use crate::store::Measured;

/// The host is too noisy to call less than this a change.
const LEAST_FACTOR: f64 = 2.0;

pub fn has_slowed(base_ns: f64, new_ns: f64) -> bool {
    roofline::is_slow_lookup(new_ns, 0.0) && new_ns > LEAST_FACTOR * base_ns
}

/// What takes the place of the kernels' own `judgement`, and why, if the new look-up sets a slower pace.
pub(super) fn slowdown(
    base: &Measured,
    new: &Measured,
    judgement: Judgement,
) -> Option<(Judgement, String)> {
    let (base_ns, new_ns) = (base.lookup_ns()?, new.lookup_ns()?);
    let change = new_ns / base_ns.max(base.median_ns()?) - 1.0;
    if !has_slowed(base_ns, new_ns)
        || !roofline::is_slow_lookup(new_ns, new.median_ns()?)
        || change <= judgement.change
    {
        return None;
    }
    let bounds = Some((change, change));
    let slower = Judgement { verdict: Verdict::Slower, change, bounds, needed: None, ..judgement };
    Some((
        slower,
        format!("look-up {:.0} µs → {:.0} µs, longer than the kernel", base_ns / 1e3, new_ns / 1e3),
    ))
}
