//! How long a launch runs, and the iteration counts that this comes to.

#[derive(Clone, Copy)]
pub struct Length {
    timed_seconds: f64,
    fewest_calls: u32,
    most_calls: u32,
    /// The warm-up's calls over the timed ones. There is always one, which loads the kernel.
    warm_up: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counts {
    pub warm_up: u32,
    pub timed: u32,
}

impl Length {
    /// For a GEMM with no counts of its own. These counts are a part of its id.
    pub const USUAL: Self = Self::new(0.2, 10, 1000, 0.5);
    /// To see whether it runs, or is right.
    pub const ONCE: Self = Self::new(0.0, 1, 1, 0.0);
    /// For thousands of solutions in a row, which keep the GPU warm for each other. A client
    /// rotates through no more buffers than it makes calls, so fewer would run from the cache.
    pub const SURVEY: Self = Self::new(5e-4, 1, 100, 0.0);
    /// For a few solutions of each of thousands of sizes.
    pub const GLANCE: Self = Self::new(1e-3, 2, 100, 0.0);
    /// For a few solutions at every token count of a model.
    pub const BRIEF: Self = Self::new(5e-4, 1, 50, 0.0);
    pub const SHORT: Self = Self::new(5e-3, 2, 200, 0.25);
    pub const FIRST: Self = Self::new(0.03, 2, 500, 0.5);
    pub const FULL: Self = Self::new(0.1, 3, 500, 0.5);

    const fn new(timed_seconds: f64, fewest_calls: u32, most_calls: u32, warm_up: f64) -> Self {
        Self { timed_seconds, fewest_calls, most_calls, warm_up }
    }

    /// `work` is that of one call, and `rate` how much of it is done in a second.
    pub fn counts(self, work: f64, rate: f64) -> Counts {
        let wanted = self.timed_seconds * rate / work;
        let timed = (wanted as u32).clamp(self.fewest_calls, self.most_calls);
        Counts { warm_up: ((f64::from(timed) * self.warm_up) as u32).max(1), timed }
    }

    /// Before anything is known of the GPU.
    pub fn usual_counts(flops: f64) -> Counts {
        const NOMINAL_FLOPS_PER_SECOND: f64 = 1e14;
        Self::USUAL.counts(flops, NOMINAL_FLOPS_PER_SECOND)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_fill_the_time_within_their_limits() {
        assert_eq!(Length::usual_counts(1e11), Counts { warm_up: 100, timed: 200 });
        assert_eq!(Length::usual_counts(0.0), Counts { warm_up: 500, timed: 1000 });
        assert_eq!(Length::usual_counts(1e15), Counts { warm_up: 5, timed: 10 });
        assert_eq!(Length::ONCE.counts(1.0, 1e9), Counts { warm_up: 1, timed: 1 });
    }
}
