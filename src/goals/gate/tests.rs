//! The gate on simulated GPUs.
