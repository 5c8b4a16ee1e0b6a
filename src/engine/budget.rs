//! `--time-budget` and `--launch-budget`.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Budget {
    /// No launch starts that is not expected to end within this.
    pub time: Option<Duration>,
    pub launches: Option<usize>,
}

impl Budget {
    pub fn is_limited(&self) -> bool {
        self.time.is_some() || self.launches.is_some()
    }
}

/// A budget that is being spent.
pub struct Spending {
    budget: Budget,
    started: Instant,
    launches: usize,
}

impl Spending {
    pub fn start(budget: Budget) -> Self {
        Self { budget, started: Instant::now(), launches: 0 }
    }

    pub fn has_time_limit(&self) -> bool {
        self.budget.time.is_some()
    }

    pub fn counts_only_launches(&self) -> bool {
        self.budget.launches.is_some() && self.budget.time.is_none()
    }

    /// Whether so many more launches fit, if they end within `seconds` from now.
    pub fn allows(&self, launches: usize, seconds: f64) -> bool {
        let end = self.started.elapsed().as_secs_f64() + seconds;
        self.budget.time.is_none_or(|time| end <= time.as_secs_f64())
            && self.budget.launches.is_none_or(|most| self.launches + launches <= most)
    }

    pub fn spend(&mut self, launches: usize) {
        self.launches += launches;
    }
}
