//! The host time of hipBLASLt's API calls. One launch times several calls.

use anyhow::{Result, ensure};

use super::Kind;
use super::field::record;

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
}
