//! The dispatcher on simulated GPUs.
