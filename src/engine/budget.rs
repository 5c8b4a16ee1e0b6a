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

    /// The end of a time budget that optional launches leave. The last of them can raise a doubt,
    /// and without time to settle it an unchanged build would be undecided.
    pub fn reserve_seconds(&self) -> f64 {
        const SHARE: f64 = 0.1;
        const MOST_SECONDS: f64 = 60.0;
        self.budget.time.map_or(0.0, |time| (SHARE * time.as_secs_f64()).min(MOST_SECONDS))
    }

    pub fn reserve_launches(&self) -> usize {
        let share = crate::stats::RESERVED_SHARE_OF_LAUNCHES;
        self.budget.launches.map_or(0, |launches| (share * launches as f64) as usize)
    }

    pub fn spend(&mut self, launches: usize) {
        self.launches += launches;
    }
}
