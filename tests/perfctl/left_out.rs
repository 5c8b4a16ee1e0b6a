//! What a run leaves out is in its reports, and keeps a gate and `all` from passing.

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, Script};
use crate::tune_hipblaslt;

const LOG: &str = "hipblaslt-bench -m 64 -n 64 -k 64
hipblaslt-bench -m 32 -n 64 -k 64
hipblaslt-bench -m 8192 -n 8192 -k 8192 -r f19_r
hipblaslt-bench -m 8192 -n 4096 -k $K
";
const GATE: &str = "suite app.log --build-dir build --against-env A=1 --format json";

fn machine() -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.write("app.log", LOG);
    machine
}

fn unread_count(ran: &Ran) -> u64 {
    let items = ran.list("left_out");
    let unread = items.iter().filter(|item| item["kind"] == "unread");
    unread.map(|item| item["count"].as_u64().unwrap()).sum()
}

#[test]
fn unread_gemms_leave_a_gate_undecided_unless_they_are_allowed() {
    let machine = machine();
    let ran = machine.perfctl(GATE).exits(2);
    assert_eq!(ran.column("left_out", "place"), ["app.log:3", "app.log:4"]);
    for format in ["table", "md", "html", "junit", "csv"] {
        machine.perfctl(&format!("show latest --format {format}")).exits(2).prints("f19_r");
    }
    machine.write("empty.toml", "");
    machine.perfctl("show latest --policy empty.toml").exits(2).prints("could not be read");
    for (matching, code) in [("f19_r", 2), ("app.log", 0), ("*", 0)] {
        machine.write(
            "p.toml",
            format!("[[rule]]\nmatch = '{matching}'\nexpect = 'unread'\nreason = 'r'"),
        );
        machine.perfctl("show latest --policy p.toml").exits(code).prints("accepts the unread");
    }
    machine.perfctl(&format!("{GATE} --policy p.toml")).exits(0);

    assert_eq!(unread_count(&machine.perfctl(&format!("{GATE} --allow-unread")).exits(0)), 2);
    machine.perfctl("show latest --policy empty.toml").exits(0).prints("f19_r");
}

#[test]
fn merged_shards_count_unread_gemms_once() {
    let machine = machine();
    for shard in [1, 2] {
        machine.perfctl(&format!("{GATE} --shard {shard}/2 --label s{shard}")).exits(2);
    }
    assert_eq!(unread_count(&machine.perfctl("show s1 s2 --format json").exits(2)), 2);
}

#[test]
fn a_plain_run_and_a_tuner_count_unread_gemms() {
    let plain = machine().perfctl("suite app.log --build-dir build --quick --format json");
    assert_eq!(unread_count(&plain.exits(0)), 2);
    let tuned = tune_hipblaslt::machine_with(tune_hipblaslt::library(), "7.1", LOG);
    assert_eq!(unread_count(&tuned.perfctl(tune_hipblaslt::TUNE).exits(0)), 2);
}

#[test]
fn each_reader_tells_an_unread_gemm_from_what_is_no_gemm() {
    let tests = "- {rocblas_function: rocblas_sgemm, M: 8, N: 8, K: 8}
- {rocblas_function: rocblas_saxpy, N: 8}
- {rocblas_function: rocblas_sgemm, M: [8], N: 8, K: 8, flavour: 3}";
    let cases = [
        ("a.log", "rocblas-bench -f axpy -n 8\nrocblas-bench -f gemm -m 8 -n 8 -k 8", 0),
        ("a.sh", "hipblaslt-bench --help\nhipblaslt-bench -m 8 -n 8 -k 8", 0),
        ("a.sh", "hipblaslt-bench -m $(cat m)\nhipblaslt-bench -m 8 -n 8 -k 8", 1),
        ("a.sh", "rocblas-bench --yaml tests.yaml", 1),
        ("a.csv", "name,m,n,k\nup,1,2,3\nTotal,1,2,3", 0),
        ("a.csv", "name,m,n,k\nup,1,2,3\ndown,TBD,TBD,TBD", 1),
        ("a.yaml", tests, 1),
    ];
    for (name, content, count) in cases {
        let machine = Sandbox::bare();
        machine.write("tests.yaml", tests);
        machine.write(name, format!("{content}\n"));
        let ran = machine.perfctl(&format!("suite {name} --dry-run --format json")).exits(0);
        assert_eq!(unread_count(&ran), count, "{content}");
    }
}

#[test]
fn all_names_each_library_that_it_leaves_out() {
    let machine = Sandbox::with_gpus(&["gfx1151"]);
    machine.install(&["both/hipblaslt-bench", "both/rocblas-bench"], Script::default());
    let places = |suites: &str| {
        let command = format!("suite {suites} --build-dir both --dry-run --format json");
        Value::from(machine.perfctl(&command).exits(0).column("left_out", "place"))
    };
    assert_eq!(places("all"), json!(["rocroller/all", "rocblas/all"]));
    assert_eq!(places("all rocblas/all"), json!(["rocroller/all"]));
}

#[test]
fn all_does_not_pass_without_a_gemm_unless_a_filter_asks_for_none() {
    let machine = Sandbox::with_gpus(&["gfx908"]);
    machine.install(&["part/hipblaslt-api-overhead"], Script::default());
    let all = "suite all --build-dir part --quick";
    machine.perfctl(all).exits(2).prints("none of its GEMMs was timed");
    machine.perfctl(&format!("{all} --against-env A=1")).exits(2).prints("none of its GEMMs");
    machine.perfctl(&format!("{all} --filter api-overhead")).exits(0);
}
