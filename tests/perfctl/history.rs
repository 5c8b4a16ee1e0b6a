//! `history`, and `compare --history`.

use crate::support::{Rule, Sandbox, Script};

#[test]
fn a_step_is_found_at_its_run_and_a_quiet_history_sharpens_compare() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.write("sizes.yaml", "problems: [{kind: matmul, sweep: {m: [100, 200]}}]");
    let measure = |first: f64, second: f64| {
        machine.build(
            "build",
            Script::with([Rule::slowdown("-m 100 ", first), Rule::slowdown("-m 200 ", second)]),
        );
        machine.perfctl("suite sizes.yaml --build-dir build --quick").exits(0);
    };
    for run in 0..12 {
        let wobble = 1.0 + f64::from(run * 7 % 5) * 0.001;
        measure(wobble, if run < 7 { wobble } else { wobble * 1.1 });
    }
    let trends = machine.perfctl("history --format json").exits(0).list("trends");
    assert_eq!([&trends[0]["fields"]["m"], &trends[0]["steps"][0]["run"]], [200, 7]);
    assert_eq!([0, 1].map(|trend| trends[trend]["steps"].as_array().unwrap().len()), [1, 0]);
    machine
        .perfctl("history perfctl-runs")
        .exits(0)
        .says("NO_COMMIT-007")
        .says("▁")
        .says("1 with a step");

    measure(1.04, 1.1);
    machine.perfctl("compare previous latest").exits(0);
    machine
        .perfctl("compare previous latest --history perfctl-runs")
        .exits(3)
        .says("1 slower, 1 same");
    machine.perfctl("history build").exits(2).says("no run");
}
