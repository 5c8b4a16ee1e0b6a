//! `--time-budget` and `--launch-budget`, which hold for a whole command, however many runs it makes.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::stats::RESERVED_SHARE_OF_LAUNCHES;

/// The end of a time budget that optional launches leave.
const RESERVED_SHARE_OF_TIME: f64 = 0.1;
const MOST_RESERVED_SECONDS: f64 = 60.0;
/// After the budget, what is running gets as long again as the reserve, and at least this long.
const LEAST_GRACE: Duration = Duration::from_secs(10);

/// So much time and so many launches.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Allowance {
    pub time: Option<Duration>,
    pub launches: Option<usize>,
}

impl Allowance {
    pub fn is_limited(&self) -> bool {
        self.time.is_some() || self.launches.is_some()
    }
}

/// An allowance that is being spent. Its clones are the same budget.
#[derive(Clone, Debug)]
pub struct Budget {
    whole: Allowance,
    started: Instant,
    launches: Arc<AtomicUsize>,
}

/// The error of work that the end of the budget cut short, such as a build.
#[derive(Debug)]
pub struct BudgetSpent;

impl std::fmt::Display for BudgetSpent {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the budget is spent")
    }
}

impl std::error::Error for BudgetSpent {}

impl Default for Budget {
    fn default() -> Self {
        Self::start(Allowance::default())
    }
}

impl Budget {
    pub fn start(whole: Allowance) -> Self {
        Self { whole, started: Instant::now(), launches: Arc::default() }
    }

    pub fn left(&self) -> Allowance {
        let spent = self.launches.load(Ordering::Relaxed);
        Allowance {
            time: self.whole.time.map(|time| time.saturating_sub(self.started.elapsed())),
            launches: self.whole.launches.map(|most| most.saturating_sub(spent)),
        }
    }

    /// The time that it started with.
    pub fn whole_time(&self) -> Option<Duration> {
        self.whole.time
    }

    pub fn has_time_limit(&self) -> bool {
        self.whole.time.is_some()
    }

    pub fn counts_only_launches(&self) -> bool {
        self.whole.launches.is_some() && self.whole.time.is_none()
    }

    pub fn has_time_left(&self) -> bool {
        self.left().time != Some(Duration::ZERO)
    }

    pub fn is_spent(&self) -> bool {
        !self.has_time_left() || self.left().launches == Some(0)
    }

    /// Whether so many more launches fit, if they end within `seconds` from now. Optional ones leave a
    /// reserve: the last of them can raise a doubt, and a gate that cannot settle it is undecided.
    pub fn allows(&self, mut launches: usize, mut seconds: f64, are_optional: bool) -> bool {
        if are_optional {
            launches +=
                (RESERVED_SHARE_OF_LAUNCHES * self.whole.launches.unwrap_or(0) as f64) as usize;
            seconds += self.reserved_time().as_secs_f64();
        }
        let left = self.left();
        left.time.is_none_or(|time| seconds < time.as_secs_f64())
            && left.launches.is_none_or(|most| launches <= most)
    }

    pub fn spend(&self, launches: usize) {
        self.launches.fetch_add(launches, Ordering::Relaxed);
    }

    fn reserved_time(&self) -> Duration {
        let seconds = RESERVED_SHARE_OF_TIME * self.whole.time.unwrap_or_default().as_secs_f64();
        Duration::from_secs_f64(seconds.min(MOST_RESERVED_SECONDS))
    }

    pub fn grace(&self) -> Duration {
        self.reserved_time().max(LEAST_GRACE)
    }

    /// When whatever still runs is stopped.
    pub fn deadline(&self) -> Option<Instant> {
        self.started.checked_add(self.whole.time?.checked_add(self.grace())?)
    }

    pub fn is_overdue(&self) -> bool {
        self.deadline().is_some_and(|deadline| deadline <= Instant::now())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clones_spend_the_same_launches() {
        let budget = Budget::start(Allowance { launches: Some(10), time: None });
        budget.clone().spend(8);
        assert!(budget.allows(2, 1e9, false) && !budget.allows(3, 0.0, false));
        budget.spend(2);
        assert!(budget.is_spent() && !budget.is_overdue());
    }

    #[test]
    fn optional_launches_leave_a_reserve() {
        let hour = Some(Duration::from_secs(3600));
        let budget = Budget::start(Allowance { launches: Some(1000), time: hour });
        assert!(budget.allows(990, 3000.0, true));
        assert!(budget.allows(995, 0.0, false) && !budget.allows(995, 0.0, true));
        assert!(budget.allows(1, 3545.0, false) && !budget.allows(1, 3545.0, true));
    }
}
