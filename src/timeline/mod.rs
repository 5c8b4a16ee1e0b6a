//! Performance over time: trends across runs, and the commit behind a step.
