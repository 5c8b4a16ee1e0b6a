//! `tune hipblaslt`.

use crate::support::{Library, Ran, Rule, Sandbox, Script};

pub const TUNE: &str =
    "tune hipblaslt app.sh -o tuning.txt --build-dir build --seed 1 --format json";

pub fn machine_with(library: Library, version: &str, script: &str) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build(
        "build",
        Script {
            library: Some(library),
            hipblaslt_version: Some(version.to_owned()),
            ..Script::default()
        },
    );
    machine.write("app.sh", script);
    machine
}

/// Solution 1001 is the fastest but wrong, 1002 gains without a bias, and 1003 with one.
pub fn library() -> Library {
    Library {
        factors: vec![[1.0, 1.0], [0.5, 0.5], [0.8, 1.3], [1.1, 0.9], [2.0, 2.0]],
        wrong: vec![1001],
        ..Library::default()
    }
}

#[test]
fn it_goes_from_a_log_to_a_file_that_applies() {
    let script = "hipblaslt-bench -m 100 --solution_index 1004\n9 hipblaslt-bench -m 200 --bias_vector\nhipblaslt-bench -m 200\nhipblaslt-bench -m 300\nhipblaslt-bench -m 300 --bias_vector";
    for version in ["6.4", "7.1"] {
        let machine = machine_with(library(), version, script);
        machine.write("tuning.txt", "earlier work");
        let ran =
            Ran::from(machine.command(TUNE).env("HIPBLASLT_TUNING_OVERRIDE_FILE", "tuning.txt"))
                .exits(0);
        let best = ran.list("best");
        let chosen: Vec<_> = best
            .iter()
            .map(|row| {
                (row["fields"]["m"].as_u64().unwrap(), row["fields"]["solution_index"].as_u64())
            })
            .collect();
        assert_eq!(
            chosen,
            [(200, Some(1003)), (200, Some(1003)), (300, None), (300, None), (100, Some(1002))]
        );
        let saved = best.iter().map(|row| {
            row["calls"].as_f64().unwrap()
                * (row["default_ns"].as_f64().unwrap() - row["median_ns"].as_f64().unwrap())
        });
        let all = best
            .iter()
            .map(|row| row["calls"].as_f64().unwrap() * row["default_ns"].as_f64().unwrap());
        assert!(
            (saved.sum::<f64>() / all.sum::<f64>()
                - ran.json()["saving"]["share"].as_f64().unwrap())
            .abs()
                < 1e-9
        );
        ran.says("solution 1001 gives a wrong answer");
        assert_eq!(machine.read(machine.runs()[0].join("replaced-tuning.txt")), "earlier work");

        let calls = machine.calls();
        assert_eq!(
            calls
                .iter()
                .filter(|call| call.env.contains_key("HIPBLASLT_TUNING_OVERRIDE_FILE"))
                .count(),
            3
        );
        let mut order: Vec<_> = calls[5..].iter().map(|call| call.option("-m").unwrap()).collect();
        order.dedup();
        assert_eq!(order, ["200", "300", "100"]);
        for interface in ["c", "mix", "cpp"] {
            let applied = machine.perfctl(&format!(
                "run matmul m=100 api_method={interface} --build-dir build --quick --format json \
                 --env HIPBLASLT_TUNING_OVERRIDE_FILE=tuning.txt"
            ));
            assert_eq!(applied.list("results")[0]["facts"]["solution_index"], 1002);
        }
        assert_eq!(machine.plan("suite tuning.txt").len(), 2, "an entry's two rows are one GEMM");
    }
}

#[test]
fn an_entry_that_does_not_apply_is_left_out_and_another_builds_file_is_tuned_again() {
    let machine = machine_with(
        Library { ignores_overrides: true, ..library() },
        "7.1",
        "Git Version: 0ld\ntransA,m,solution_index\nN,100,1004\n",
    );
    machine
        .perfctl(TUNE)
        .exits(1)
        .says("did not use solution 1002")
        .says("from another build, 0ld");
    assert_eq!(machine.read("tuning.txt"), "Git Version: 1a2b3c4d\n");
    assert!(machine.calls().iter().all(|call| call.option("--solution_index") != Some("1004")));
}

#[test]
fn a_short_budget_leaves_a_valid_file_and_resume_completes_it() {
    let machine = machine_with(library(), "7.1", "hipblaslt-bench -m 100");
    machine.build(
        "build",
        Script { library: Some(library()), ..Script::with([Rule::sleep("", 100)]) },
    );
    machine.perfctl(&format!("{TUNE} --time-budget 0.5")).exits(0).says("incomplete");
    assert_eq!(machine.read("tuning.txt").lines().count(), 1);
    machine.perfctl("resume").exits(0).says("1 of 1 GEMM tuned; expected saving 20.0%");
    assert_eq!(machine.read("tuning.txt").lines().count(), 5);
}
