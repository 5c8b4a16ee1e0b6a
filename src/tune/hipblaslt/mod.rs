//! Picks hipBLASLt's best solution for each GEMM of a workload.
