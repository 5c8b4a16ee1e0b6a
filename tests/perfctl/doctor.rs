//! `doctor`.

use crate::support::{Fault, Ran, Rule, Sandbox, Script};

#[test]
fn it_prefers_the_discrete_gpu_and_says_how_to_get_what_is_missing() {
    let machine = Sandbox::with_gpus(&["gfx1036", "gfx1201"]);
    let ran = machine.perfctl("doctor --build-dir build --format json").exits(0);
    assert_eq!(ran.json()["arch"], "gfx1201");
    assert_eq!(ran.column("gpus", "arch"), ["gfx1036", "gfx1201"]);
    machine.perfctl("doctor").exits(0).prints("integrated").prints("ROCROLLER_BUILD_DIR");
    Sandbox::with_gpus(&[]).perfctl("doctor").exits(0).prints("modprobe amdgpu");
}

#[test]
fn the_bundle_checks_each_client_and_names_nobody() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let build = machine.path("sysroot/home/someone/jsmith_build");
    machine.build("sysroot/home/someone/jsmith_build", Script::default());
    let bundle = |expected: i32| {
        let mut doctor = machine.command("doctor --bundle bundle.txt --format json --build-dir");
        let checks = Ran::from(
            doctor
                .arg(&build)
                .env("USER", "jsmith")
                .env("NODE_NAME", "rack7")
                .env("ROCM_NOTE", "rack7"),
        )
        .exits(expected)
        .list("checks");
        let failed = checks
            .iter()
            .filter(|check| check["holds"] == false)
            .map(|check| check["assumption"].as_str().unwrap().to_owned());
        (
            checks.len(),
            failed
                .filter(|assumption| !assumption.ends_with("lists its options"))
                .collect::<Vec<_>>(),
        )
    };
    // These stand-ins print no help, which is itself a finding.
    assert_eq!(bundle(1), (21, Vec::new()));
    let text = machine.read("bundle.txt");
    assert!(text.contains("kernelExecute") && text.contains("hipBLASLt version"));
    let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    for name in ["jsmith", "someone", "rack7", "GPU-0000", &format!("\"{}\"", host.trim())] {
        assert!(!text.contains(name), "{name}");
    }
    machine.build(
        "sysroot/home/someone/jsmith_build",
        Script::with([Rule::fault("hipblaslt-bench --", Fault::Silence)]),
    );
    assert_eq!(bundle(1).1, ["hipblaslt-bench gives a plausible result"]);
}
