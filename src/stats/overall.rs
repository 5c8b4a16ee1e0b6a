//! Tests of a suite as a whole. Problems in one process share its luck, so the process is the unit.

use std::collections::{BTreeMap, HashSet};

use statrs::distribution::{Binomial, DiscreteCDF};

use super::interleaved::FIRST_LOOK;
use super::rule::{Estimate, Judgement, Rule};
use super::sample::median;

/// The chances that an unchanged suite is called slower overall, and that it is said to stall.
const OVERALL_FALSE_ALARMS: f64 = 0.004;
const STALL_FALSE_ALARMS: f64 = 0.001;
/// A launch stalled if it took this many times its side's median.
const STALL: f64 = 2.0;

/// One launch's time, and the process that made it.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub ns: f64,
    pub process: u64,
}

/// One problem's launches on each side, in the order that pairs them.
#[derive(Clone, Copy)]
pub struct PairedSamples<'a> {
    pub base: &'a [Sample],
    pub new: &'a [Sample],
}

/// How many processes of each side had a launch that stalled.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Stalls {
    pub base: usize,
    pub new: usize,
    /// The new side has more than chance explains.
    pub proven: bool,
}

/// The mean change over the problems. Only the first pairs count, which every problem gets whatever
/// they show, so stopping early and following suspects cannot bias it. `parts` tests share the false alarms.
pub fn overall(problems: &[PairedSamples], rule: &Rule, parts: usize) -> Option<Judgement> {
    #[derive(Default)]
    struct Process {
        sum: f64,
        count: f64,
    }
    let fewest = problems.iter().map(|problem| problem.base.len().min(problem.new.len())).min()?;
    let pairs = fewest.min(FIRST_LOOK);
    let mut processes: BTreeMap<u64, Process> = BTreeMap::new();
    for problem in problems {
        for (base, new) in problem.base.iter().zip(problem.new).take(pairs) {
            let process = processes.entry(new.process).or_default();
            process.sum += (new.ns / base.ns).ln();
            process.count += 1.0;
        }
    }
    if processes.len() < FIRST_LOOK {
        return None;
    }
    let units = processes.len() as f64;
    let count = (problems.len() * pairs) as f64;
    let mean = processes.values().map(|process| process.sum).sum::<f64>() / count;
    let squares: f64 =
        processes.values().map(|process| (process.sum - process.count * mean).powi(2)).sum();
    let error = (squares * units / (units - 1.0)).sqrt() / count;
    let estimate = Estimate { mean, error, freedom: units - 1.0 };
    Some(rule.test(estimate, OVERALL_FALSE_ALARMS / parts as f64, pairs))
}

/// A build that is far slower now and then moves no median, and hides in each problem's noise.
pub fn stalls(problems: &[PairedSamples], parts: usize) -> Stalls {
    let base = stalled_processes(problems.iter().map(|problem| problem.base));
    let new = stalled_processes(problems.iter().map(|problem| problem.new));
    let chance = chance_of_so_few(base, new);
    Stalls { base, new, proven: chance <= STALL_FALSE_ALARMS / parts as f64 }
}

/// The chance that the baseline has at most `base` of the events, if each may fall on either side.
pub fn chance_of_so_few(base: usize, new: usize) -> f64 {
    Binomial::new(0.5, (base + new) as u64).map_or(1.0, |even| even.cdf(base as u64))
}

fn stalled_processes<'a>(sides: impl Iterator<Item = &'a [Sample]>) -> usize {
    let mut stalled = HashSet::new();
    for side in sides {
        let usual = median(&side.iter().map(|sample| sample.ns).collect::<Vec<_>>());
        for sample in side {
            if sample.ns >= STALL * usual {
                stalled.insert(sample.process);
            }
        }
    }
    stalled.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Verdict;

    /// Fifty problems whose three pairs are each 4% slower, made by processes of this many problems.
    fn verdict(problems_a_process: u64) -> Verdict {
        let mut random = fastrand::Rng::with_seed(1);
        let base = [Sample { ns: 100.0, process: 0 }; 3];
        let mut sides = Vec::new();
        for problem in 0..50 {
            sides.push([0, 1, 2].map(|round| Sample {
                ns: [101.0, 107.0, 104.0][round] + 0.1 * random.f64(),
                process: 100 * round as u64 + problem / problems_a_process,
            }));
        }
        let problems: Vec<_> = sides.iter().map(|new| PairedSamples { base: &base, new }).collect();
        overall(&problems, &Rule::for_gate(), 1).unwrap().verdict
    }

    #[test]
    fn problems_that_share_a_process_count_once() {
        assert_eq!(verdict(1), Verdict::Slower);
        assert_eq!(verdict(50), Verdict::Inconclusive);
    }
}
