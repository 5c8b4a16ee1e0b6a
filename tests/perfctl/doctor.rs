//! `doctor`.

use crate::support::Sandbox;

#[test]
fn it_prefers_the_discrete_gpu_and_says_how_to_get_what_is_missing() {
    let machine = Sandbox::with_gpus(&["gfx1036", "gfx1201"]);
    let ran = machine.perfctl("doctor --build-dir build --format json").exits(0);
    assert_eq!(ran.json()["arch"], "gfx1201");
    assert_eq!(ran.column("gpus", "arch"), ["gfx1036", "gfx1201"]);
    machine.perfctl("doctor").exits(0).says("integrated").says("ROCROLLER_BUILD_DIR");
    Sandbox::with_gpus(&[]).perfctl("doctor").exits(0).says("modprobe amdgpu");
}
