//! Tests of the real binary. Those that need more than Rust are ignored, and say what they need.

mod bad_input;
mod bisect;
mod clocks;
mod command_kind;
mod comparing;
mod conformance;
mod doctor;
mod gate;
mod history;
mod interface;
mod many_gpus;
mod old_clients;
mod old_tools;
mod profile_build;
mod profile_kernel;
mod real_tensile;
mod reports;
mod resilience;
mod running;
mod slurm;
mod suites;
mod support;
mod tune_hipblaslt;
mod tune_search;
mod tune_tensile;
mod workloads;
