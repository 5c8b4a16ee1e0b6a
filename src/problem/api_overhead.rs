//! The host time of hipBLASLt's API calls. One launch times several calls.

use anyhow::{Result, ensure};

use super::Kind;
use super::field::record;

/// Listing all solutions takes about a quarter of a second: as long as this many other calls.
const CALLS_PER_LISTING: u64 = 25_000;
/// The calls that an iteration times, apart from the listing.
const CALLS_PER_ITERATION: u64 = 5;
/// An older client times every call only as often as the listing, so a limit leaves this many.
const FEWEST_LISTINGS: u64 = 5;

record!(ApiOverhead {
    Effort cold_iters "cold_iters": u32 = 10,
    Effort iters "iters": u32 = 1000,
    Effort get_all_iters "get_all_iters": u32 = 100,
});

impl Kind for ApiOverhead {
    fn title(&self) -> String {
        "api-overhead".to_owned()
    }

    fn settle(&mut self) -> Result<()> {
        ensure!(
            self.iters > 0 && self.get_all_iters > 0,
            "iters and get_all_iters must be at least 1"
        );
        Ok(())
    }

    fn calls_per_launch(&self) -> u64 {
        let cold = u64::from(self.cold_iters);
        let timed = u64::from(self.iters);
        let listings = cold.min(self.get_all_iters.into()) + u64::from(self.get_all_iters);
        (cold + timed) * CALLS_PER_ITERATION + listings * CALLS_PER_LISTING
    }

    fn limit_calls(&mut self, calls: u64) {
        let listings = (calls / CALLS_PER_LISTING).max(FEWEST_LISTINGS);
        if listings < u64::from(self.get_all_iters) {
            self.get_all_iters = listings as u32;
            self.cold_iters = self.cold_iters.min(1);
        }
    }
}
