//! Crashes and hangs that a second try got past. One is bad luck, and many on one side are a fault.

use crate::outcome::Outcome;
use crate::stats::chance_of_so_few;
use crate::store::{Record, Side};

/// Working builds hardly ever crash, so these can be far laxer than the tests of speed. With none on
/// the baseline, three crashes fail a gate and two leave it undecided.
const CHANCE_THAT_FAILS: f64 = 0.13;
const CHANCE_THAT_LEAVES_DOUBT: f64 = 0.26;

#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Crashes {
    pub base: u32,
    pub new: u32,
}

impl Crashes {
    pub fn in_launches(records: &[Record]) -> Self {
        let mut crashes = Self::default();
        for record in records.iter().filter(|record| record.first_failure.is_some()) {
            match record.side {
                Side::Base => crashes.base += 1,
                Side::New => crashes.new += 1,
            }
        }
        crashes
    }

    pub fn outcome(self) -> Outcome {
        let chance = chance_of_so_few(self.base as usize, self.new as usize);
        if chance <= CHANCE_THAT_FAILS {
            Outcome::Failed
        } else if chance <= CHANCE_THAT_LEAVES_DOUBT {
            Outcome::Undecided
        } else {
            Outcome::Pass
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_crashes_that_fall_mostly_on_the_new_build_count() {
        for (base, new, outcome) in [
            (0, 0, Outcome::Pass),
            (0, 1, Outcome::Pass),
            (0, 2, Outcome::Undecided),
            (0, 3, Outcome::Failed),
            (2, 20, Outcome::Failed),
            (10, 11, Outcome::Pass),
            (20, 0, Outcome::Pass),
        ] {
            assert_eq!(Crashes { base, new }.outcome(), outcome, "{base} and {new}");
        }
    }
}
