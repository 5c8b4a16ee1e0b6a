//! The two arms of a pair take turns on the GPU.
//!
//! Short turns cancel nearly all drift. But both arms then share one clock speed, which hides that one
//! draws more power than the other. Only sustained turns show that.

use super::clients::{Clients, Seat, Trouble};
use crate::clients::lt::protocol::Order;
use crate::engine::{Launch, Sustain};
use crate::machine::roofline;
use crate::stats::{self, TURN_SECONDS};

/// A sustained turn is timed for a whole second, because a GPU at its power limit was seen to lower its
/// clock for a part of each second.
const WARM_UP_SECONDS: f64 = 0.1;
const SUSTAINED_SECONDS: f64 = 1.0;
/// Turns of twice this, half of it warm-up, only look for a difference from the short ones.
const SCREENING_SECONDS: f64 = 0.05;
const SCREENING_ROUNDS: std::ops::RangeInclusive<usize> = 2..=5;
/// Sustained turns take over where the two ratios are this far apart, and by this share of the change.
const DISAGREEMENT: f64 = 0.04;
const DISAGREEMENT_OF_CHANGE: f64 = 0.25;
/// A call this long is no faster for having another just before it.
const NEEDS_NO_WARM_UP_SECONDS: f64 = 2e-3;
const MOST_SETTLING_TURNS: usize = 5;
/// The log of the ratio of two successive turns.
const SETTLED: f64 = 0.3;
const MOST_CALLS: f64 = 1e6;

pub struct Turns {
    /// Each arm's time for a call, in each of its turns.
    pub ns: [Vec<f64>; 2],
    /// Of each arm, in all its turns.
    pub calls: u64,
    pub are_sustained: bool,
}

struct Pair<'a, 'b> {
    clients: &'a mut Clients<'b>,
    seats: [Seat; 2],
    /// Of the slower arm. Both make the same number of calls.
    call_seconds: f64,
}

/// `first` is the launch that opens the pair.
pub fn take(clients: &mut Clients, seats: [Seat; 2], first: &Launch) -> Result<Turns, Trouble> {
    let gpu = clients.gpu;
    for seat in seats {
        clients.pin(seat)?;
    }
    let mut pair = Pair { clients, seats, call_seconds: 0.0 };
    pair.learn_call_time(1, 1)?;
    let is_limited_by_compute =
        roofline::may_be_limited_by_compute(&first.spec, pair.call_seconds * 1e9, gpu);
    // Calls this long are sustained in any turn.
    let is_short = pair.call_seconds < SCREENING_SECONDS;
    let sustain =
        if is_limited_by_compute && is_short { first.step.sustain } else { Sustain::Never };
    if sustain == Sustain::Always {
        return pair.long(WARM_UP_SECONDS, SUSTAINED_SECONDS);
    }
    let short = pair.short()?;
    if sustain == Sustain::Never || pair.agrees_when_longer(short.log_ratio())? {
        return Ok(short);
    }
    let long = pair.long(WARM_UP_SECONDS, SUSTAINED_SECONDS)?;
    let was_only_a_dip = (long.log_ratio() - short.log_ratio()).abs() < DISAGREEMENT / 2.0;
    Ok(if was_only_a_dip { short } else { long })
}

impl Turns {
    fn log_ratio(&self) -> f64 {
        (stats::launch_time(&self.ns[0]) / stats::launch_time(&self.ns[1])).ln()
    }
}

impl Pair<'_, '_> {
    fn turn(&mut self, arm: usize, warm_up: u32, calls: u32) -> Result<f64, Trouble> {
        self.clients.order(self.seats[arm], &Order::Turn { slot: arm, warm_up, calls })
    }

    fn learn_call_time(&mut self, warm_up: u32, calls: u32) -> Result<(), Trouble> {
        self.call_seconds = self.turn(0, warm_up, calls)?.max(self.turn(1, warm_up, calls)?) / 1e9;
        Ok(())
    }

    fn calls_in(&self, seconds: f64) -> u32 {
        (seconds / self.call_seconds).round().clamp(1.0, MOST_CALLS) as u32
    }

    /// One small call is mostly its launch, and a new GEMM's first turns can stall. A turn that is
    /// sized by those is far too short, and times the GPU's switch between the processes.
    fn settle_call_time(&mut self) -> Result<(), Trouble> {
        for _ in 0..MOST_SETTLING_TURNS {
            let before = self.call_seconds;
            if before >= NEEDS_NO_WARM_UP_SECONDS {
                break;
            }
            self.learn_call_time(0, self.calls_in(TURN_SECONDS))?;
            if (self.call_seconds / before).ln().abs() < SETTLED {
                break;
            }
        }
        Ok(())
    }

    fn short(&mut self) -> Result<Turns, Trouble> {
        self.settle_call_time()?;
        let warm_up = u32::from(self.call_seconds < NEEDS_NO_WARM_UP_SECONDS);

        let calls = self.calls_in(TURN_SECONDS);
        let mut ns = [Vec::new(), Vec::new()];
        loop {
            for arm in [0, 1, 1, 0] {
                ns[arm].push(self.turn(arm, warm_up, calls)?);
            }
            if stats::has_enough_turns(&ns[0], &ns[1], calls) {
                let calls = ns[0].len() as u64 * u64::from(warm_up + calls);
                return Ok(Turns { ns, calls, are_sustained: false });
            }
        }
    }

    /// The median of several rounds is not fooled by a dip of the clock in one.
    fn agrees_when_longer(&mut self, log_ratio: f64) -> Result<bool, Trouble> {
        let allowed = DISAGREEMENT.max(DISAGREEMENT_OF_CHANGE * log_ratio.abs());
        let mut ratios = Vec::new();
        while ratios.len() < *SCREENING_ROUNDS.end() {
            ratios.push(self.long(SCREENING_SECONDS, SCREENING_SECONDS)?.log_ratio());
            if SCREENING_ROUNDS.contains(&ratios.len())
                && (stats::median(&ratios) - log_ratio).abs() <= allowed
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn long(&mut self, warm_up_seconds: f64, seconds: f64) -> Result<Turns, Trouble> {
        let [warm_up, calls] = [warm_up_seconds, seconds].map(|seconds| self.calls_in(seconds));
        let ns = [vec![self.turn(0, warm_up, calls)?], vec![self.turn(1, warm_up, calls)?]];
        Ok(Turns { ns, calls: u64::from(warm_up + calls), are_sustained: true })
    }
}
