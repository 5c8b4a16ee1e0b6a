//! The program that libFuzzer drives. `PERFCTL_FUZZ_TARGET` names the parsers that get its inputs.
#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("PERFCTL_FUZZ_TARGET").unwrap_or_default();
    perfctl::fuzz::target(&name).expect("PERFCTL_FUZZ_TARGET must name a target")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
