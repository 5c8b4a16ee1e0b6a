//! The built-in suites and `doctor`.

use crate::support::NullGpu;

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_hold_every_assumption_of_the_doctor() {
    for version in NullGpu::VERSIONS {
        let gpu = NullGpu::new("gfx90a");
        gpu.perfctl(&format!("doctor --bundle bundle.txt --build-dir {version}")).exits(0);
        let bundle = gpu.read("bundle.txt");
        assert!(bundle.contains("ok: hipblaslt-bench checks its answer"), "{bundle}");
    }
}
