//! What went on around a gate's launches: retries, clocks and other processes.

use indexmap::IndexSet;

use crate::problem::{Problem, Spec};
use crate::stats::mean;
use crate::store::{Purpose, Record, Side};
use crate::text::counted;

/// Mean clocks that differ by this share are worth a mention.
const CLOCK_GAP: f64 = 0.01;
const MOST_NAMED: usize = 3;

#[derive(Debug, Default)]
pub struct Surroundings {
    base: OfSide,
    new: OfSide,
}

#[derive(Debug, Default)]
struct OfSide {
    retries: usize,
    first_failure: Option<String>,
    /// A mean for each problem whose clock is known on both sides.
    clocks_mhz: Vec<f64>,
    disturbed_launches: usize,
    other_processes: IndexSet<String>,
    /// As a user's own client names them.
    devices: IndexSet<String>,
}

impl Surroundings {
    pub fn observe(&mut self, problem: &Problem, records: &[Record]) {
        let mut base_clocks = Vec::new();
        let mut new_clocks = Vec::new();

        for record in records.iter().filter(|record| record.purpose == Purpose::Time) {
            let clock = record.conditions.clock_mhz.map(f64::from);
            if record.side == Side::Base {
                self.base.observe(problem, record);
                base_clocks.extend(clock);
            } else {
                self.new.observe(problem, record);
                new_clocks.extend(clock);
            }
        }
        if !base_clocks.is_empty() && !new_clocks.is_empty() {
            self.base.clocks_mhz.push(mean(&base_clocks));
            self.new.clocks_mhz.push(mean(&new_clocks));
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.base.merge(other.base);
        self.new.merge(other.new);
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let base = &self.base;
        let new = &self.new;
        for (side, name) in [(new, "new build"), (base, "baseline")] {
            if let Some(reason) = &side.first_failure {
                warnings.push(format!(
                    "The {name} had {} that failed once and had to be tried again; the first: {reason}.",
                    counted(side.retries, "launch")
                ));
            }
        }
        if !base.clocks_mhz.is_empty() {
            let base_mhz = mean(&base.clocks_mhz);
            let new_mhz = mean(&new.clocks_mhz);
            if (new_mhz / base_mhz - 1.0).abs() >= CLOCK_GAP {
                warnings.push(format!(
                    "The GPU's clock averaged {new_mhz:.0} MHz for the new build and {base_mhz:.0} MHz for the baseline. --pin-clocks holds it steady."
                ));
            }
        }
        let others = Vec::from_iter(new.other_processes.union(&base.other_processes).cloned());
        if !others.is_empty() {
            warnings.push(format!(
                "Other processes used the GPU during {} of the new build and {} of the baseline: {}.",
                counted(new.disturbed_launches, "launch"),
                base.disturbed_launches,
                others[..others.len().min(MOST_NAMED)].join(", ")
            ));
        }
        warnings
    }

    /// Why the two sides cannot be compared.
    pub fn gap(&self) -> Option<String> {
        let [base, new] = [&self.base, &self.new].map(|side| &side.devices);
        if base.is_empty() || new.is_empty() || base == new {
            return None;
        }
        let [base, new] = [base, new].map(|devices| Vec::from_iter(devices.clone()).join(", "));
        Some(format!(
            "The baseline ran on {base} and the new build on {new}; timings from different models cannot be compared."
        ))
    }
}

impl OfSide {
    fn merge(&mut self, other: Self) {
        self.retries += other.retries;
        self.first_failure = self.first_failure.take().or(other.first_failure);
        self.clocks_mhz.extend(other.clocks_mhz);
        self.disturbed_launches += other.disturbed_launches;
        self.other_processes.extend(other.other_processes);
        self.devices.extend(other.devices);
    }

    fn observe(&mut self, problem: &Problem, record: &Record) {
        if let Some(reason) = &record.first_failure {
            self.retries += 1;
            self.first_failure.get_or_insert_with(|| reason.to_string());
        }
        let others = &record.conditions.other_processes;
        self.disturbed_launches += usize::from(!others.is_empty());
        self.other_processes.extend(others.iter().cloned());
        if matches!(problem.spec, Spec::Command(_)) {
            self.devices.extend(record.facts().and_then(|facts| facts.device_name.clone()));
        }
    }
}
