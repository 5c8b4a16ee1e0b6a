//! Points out the GEMMs that a trace shows to be far slower than their peers.

use crate::problem::{Problem, Work};
use crate::stats;
use crate::workload::found::Found;

/// Tiles and waves alone seldom make a smaller GEMM this many times slower.
const FACTOR: f64 = 3.0;
const MOST_NOTES: usize = 3;
/// Each is compared with every other, so only those with the most time are.
const MOST_GEMMS: usize = 2000;

struct TimedGemm<'a> {
    problem: &'a Problem,
    work: Work,
    call_ns: f64,
    calls: usize,
}

impl TimedGemm<'_> {
    fn is_no_smaller_than(&self, other: &Self) -> bool {
        // Neighbouring sizes, such as 4095 and 4096, are peers both ways.
        let is_no_less = |own: f64, other: f64| own >= 0.9 * other;
        self.work.precision == other.work.precision
            && is_no_less(self.work.flops, other.work.flops)
            && is_no_less(self.work.bytes, other.work.bytes)
    }

    fn total_ns(&self) -> f64 {
        self.call_ns * self.calls as f64
    }
}

pub fn point_out(found: &mut Found) {
    let mut gemms = Vec::new();
    for (problem, times) in found.times() {
        let Some(work) = problem.work() else { continue };
        let call_ns = stats::median(&Vec::from_iter(times.iter().map(|time| time.ns)));
        gemms.push(TimedGemm { problem, work, call_ns, calls: times.len() });
    }
    gemms.sort_by(|a, b| b.total_ns().total_cmp(&a.total_ns()));
    gemms.truncate(MOST_GEMMS);
    let mut notes = Vec::new();
    for gemm in &gemms {
        let peers = gemms.iter().filter(|peer| peer.is_no_smaller_than(gemm));
        if let Some(peer) = peers.min_by(|a, b| a.call_ns.total_cmp(&b.call_ns))
            && gemm.call_ns > FACTOR * peer.call_ns
        {
            notes.push(format!(
                "in the application, {} took {:.0} µs a call, and {}, which is about as large or larger, took {:.0} µs",
                gemm.problem.title(),
                gemm.call_ns / 1e3,
                peer.problem.title(),
                peer.call_ns / 1e3
            ));
        }
    }
    notes.into_iter().take(MOST_NOTES).for_each(|note| found.note(note));
}
