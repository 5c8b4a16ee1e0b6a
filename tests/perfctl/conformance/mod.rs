//! Checks against a corpus of real outputs and expected values, which `PERFCTL_CORPUS` names.

mod client_output;
mod gpus;
mod inputs;

mod old_clients;
mod problems;
mod profiles;
mod search;
mod suites;
mod tensile;
mod tuning;
mod workloads;
