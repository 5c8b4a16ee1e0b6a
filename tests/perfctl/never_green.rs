//! The ways in which a gate could pass without having looked, and does not.

use crate::support::{SHELL_GATE as GATE, shell_builds};

const SLOW_2: &str = "[ $n = 2 ] && ns=1500";
const FAILS_ONCE: &str = "[ $n = 2 ] && mkdir failed 2>/dev/null && exit 1";

#[test]
fn a_gate_cut_short_is_undecided_in_every_format() {
    let machine = shell_builds("", "ns=10000");
    let files = "-o a.json -o a.md -o a.csv -o a.xml -o a.html";
    machine.perfctl(&format!("{GATE} --launch-budget 4 {files}")).exits(2).never_says("PASS");
    for file in ["a.json", "a.md", "a.csv", "a.xml", "a.html"] {
        let report = machine.read(file);
        assert!(report.contains("compared 2 of 4") && report.contains("UNDECIDED"), "{report}");
    }
    machine.perfctl("resume").exits(3);
    assert!(machine.read("a.md").contains("FAIL: 4 slower"), "resume writes the run's files");
}

#[test]
fn one_pair_that_looks_far_slower_is_undecided() {
    let machine = shell_builds("", SLOW_2);
    machine.perfctl(&format!("{GATE} --launch-budget 8")).exits(2).prints("looks slower");
}

#[test]
fn a_launch_that_fails_once_is_tried_again_and_mentioned() {
    let machine = shell_builds(FAILS_ONCE, SLOW_2);
    machine.perfctl(GATE).exits(3).prints("1 slower").prints("tried again");
    shell_builds("", FAILS_ONCE).perfctl(GATE).exits(0).prints("tried again");
}

#[test]
fn a_failure_has_its_reason_its_log_and_a_command() {
    let ran = shell_builds("", "[ $n = 2 ] && exit 7").perfctl(GATE).exits(1);
    ran.prints("exited with 7").prints(".log").prints("--filter");
}

#[test]
fn a_wrong_answer_is_never_tried_again() {
    let wrong_once = r#"mkdir wrong 2>/dev/null && echo '{"correct": false}'"#;
    shell_builds("", wrong_once).perfctl(GATE).exits(1).prints("wrong answer");
}

#[test]
fn a_baseline_that_names_no_file_is_refused() {
    let machine = shell_builds("", "");
    let gate = format!("{GATE} --against-env HIPBLASLT_TUNING_OVERRIDE_FILE=typo.txt");
    machine.perfctl(&gate).exits(2).logs("typo.txt");
    std::fs::remove_file(machine.path("old/client")).unwrap();
    machine.perfctl(GATE).exits(2).logs("old/client");
}

#[test]
fn a_build_that_changes_stops_the_run_and_blames_no_problem() {
    let machine = shell_builds("", "echo '# rebuilt' >>old/client");
    machine.perfctl(GATE).exits(2).logs("changed");
    machine.perfctl("show latest").exits(2).never_says("failed");
}

#[test]
fn a_lack_of_descriptors_blames_no_problem() {
    let machine = shell_builds("", "ns=1500");
    for limit in 5..16 {
        let gate = machine.command(GATE);
        let line = format!("ulimit -n {limit}; exec {:?} {GATE}", gate.get_program());
        let code = machine.program("sh").args(["-c", &line]).output().unwrap().status.code();
        assert!(matches!(code, Some(2 | 3)), "exit {code:?} with {limit} descriptors");
    }
}

#[test]
fn a_refused_gate_leaves_no_earlier_pass() {
    let machine = shell_builds("", "");
    machine.perfctl(&format!("{GATE} -o comment.md")).exits(0);
    machine.perfctl(&format!("{GATE} --against nowhere -o comment.md")).exits(2);
    assert!(!machine.read("comment.md").contains("PASS"));
    machine.write("sizes.txt", "64 64 64");
    machine.perfctl("suite sizes.txt -o sizes.txt").exits(2).logs("is an input");
}

#[test]
fn show_keeps_verdicts_under_a_filter_and_gives_the_worst_of_several_runs() {
    let machine = shell_builds("", SLOW_2);
    machine.perfctl(GATE).exits(3);
    machine.perfctl("show latest --filter n=2").exits(3).prints("1 slower");
    machine.perfctl("show latest --filter n=1").exits(0).prints("FAIL: 1 slower");
    machine.perfctl(&format!("{GATE} --filter n=3")).exits(0);
    machine.perfctl("show latest previous").exits(3);
    machine.perfctl(&format!("{GATE} --filter n=2")).exits(3);
    machine.perfctl("suite sizes.yaml --build-dir old").exits(0);
    machine.perfctl("show latest previous").exits(3);
}

#[test]
fn a_lost_journal_is_noticed() {
    let machine = shell_builds("", "");
    machine.perfctl(GATE).exits(0);
    std::fs::remove_dir_all(machine.runs()[0].join("journal")).unwrap();
    machine.perfctl("show latest").exits(2).prints("journal");
    let machine = shell_builds("", "rm -f perfctl-runs/*/journal/*");
    machine.perfctl(GATE).exits(2).never_says("PASS");
}

#[test]
fn compare_says_that_a_side_is_incomplete() {
    let machine = shell_builds("", "");
    machine.perfctl("suite sizes.yaml --build-dir old --launch-budget 2").exits(0);
    machine.perfctl("suite sizes.yaml --build-dir new").exits(0);
    machine.perfctl("compare previous latest").exits(2).prints("baseline is incomplete");
}

#[test]
fn two_named_devices_are_not_compared() {
    let machine = shell_builds(r#"more=', "device": "A100"'"#, r#"more=', "device": "H100"'"#);
    machine.perfctl(GATE).exits(2).prints("A100");
}

#[test]
fn every_format_warns_when_both_sides_are_the_same() {
    let machine = shell_builds("", "");
    for format in ["table", "json", "csv", "md", "junit", "html"] {
        let gate = format!("suite sizes.yaml --build-dir new --against new --format {format}");
        let report = machine.perfctl(&gate).exits(0).stdout;
        assert!(report.contains("BOTH SIDES ARE THE SAME"), "{report}");
    }
}

#[test]
fn a_finished_gate_shows_what_it_decided() {
    let machine = shell_builds("", SLOW_2);
    machine.perfctl(GATE).exits(3);
    let manifest = machine.runs()[0].join("run.json");
    let lenient = machine.read(&manifest).replace(r#""min_change":0.01"#, r#""min_change":0.9"#);
    assert_ne!(lenient, machine.read(&manifest));
    machine.write(&manifest, lenient);
    let ran = machine.perfctl("show latest --format json").exits(3);
    assert_eq!(ran.column("comparisons", "verdict")[0], "slower");
}

#[test]
fn a_dry_run_shows_both_sides_and_an_estimate() {
    let ran = shell_builds("", "").perfctl(&format!("{GATE} --dry-run --launch-budget 30"));
    ran.exits(0)
        .prints("old/client 4")
        .prints("new/client 4")
        .logs("estimated time")
        .logs("15 pairs");
}

#[test]
fn an_answer_that_is_wrong_once_is_not_retried_away() {
    let once = r#"[ -e seen ] || { touch seen; more=', "correct": false'; }"#;
    for command in [GATE, "suite sizes.yaml --build-dir new"] {
        let machine = shell_builds("", once);
        machine.perfctl(command).exits(1).never_says("--retry-failed");
        machine.perfctl("resume --retry-failed").exits(1);
    }
}

#[test]
fn a_baseline_that_fails_leaves_a_problem_with_parts_undecided() {
    let part = r#"more=', "part": "a"'"#;
    let machine = shell_builds(&format!("[ $n = 2 ] && exit 1; {part}"), part);
    machine.perfctl(GATE).exits(2).prints("UNDECIDED");
}

#[test]
fn a_variable_that_differs_reaches_every_problem() {
    let client = r#"more=", \"kernel\": \"k$n\""; [ $n = 4 ] && [ -z "$OLD" ] && ns=2000"#;
    let machine = shell_builds("", client);
    let gate = "suite sizes.yaml --build-dir new --against-env OLD=1 --changed-only";
    machine.perfctl(gate).exits(3).prints("1 slower, 3 same");
}

#[test]
fn a_suspect_whose_interval_is_above_the_tolerance_is_undecided() {
    let machine = shell_builds("", "[ $n = 2 ] && ns=1080");
    let ran = machine.perfctl(&format!("{GATE} --launch-budget 10 --format json")).exits(2);
    let suspect = &ran.list("comparisons")[0];
    assert_eq!(suspect["verdict"], "inconclusive");
    assert!(suspect["low"].as_f64().unwrap() > 0.03, "{suspect}");
    assert!(ran.json()["warnings"].to_string().contains("looks slower"));
}

#[test]
fn crashes_that_fall_on_the_new_build_fail_it_though_the_retries_work() {
    let once_each = "mkdir crashed-$n 2>/dev/null && kill -SEGV $$";
    let report = shell_builds("", once_each).perfctl(&format!("{GATE} --format json")).exits(1);
    assert_eq!(report.json()["crashes"], serde_json::json!({"base": 0, "new": 4}));
    shell_builds(once_each, "").perfctl(GATE).exits(0);

    let machine = shell_builds("", once_each);
    machine.write("known.toml", "[[rule]]\nmatch = 'n>=1'\nexpect = 'fail'\nreason = 'known'");
    machine.perfctl(&format!("{GATE} --policy known.toml")).exits(0);
}

#[test]
fn a_baseline_that_is_a_link_to_the_new_build_is_undecided_and_launches_nothing() {
    let machine = shell_builds("", "touch launched");
    std::os::unix::fs::symlink("new", machine.path("link")).unwrap();
    let ran = machine.perfctl("suite sizes.yaml --build-dir new --against link").exits(2);
    assert!(ran.stdout.contains("BOTH SIDES ARE THE SAME"), "{ran}");
    assert!(!machine.path("launched").exists());
}

#[test]
fn a_comparison_that_decides_nothing_or_lacks_launches_is_undecided() {
    let machine = shell_builds("", "ns=1090");
    for build in ["old", "new"] {
        machine.perfctl(&format!("suite sizes.yaml --build-dir {build} --quick")).exits(0);
    }
    let ran = machine.perfctl("compare previous latest --format json").exits(2);
    assert_eq!(ran.column("comparisons", "verdict"), ["inconclusive"; 4]);

    machine.perfctl("suite sizes.yaml --build-dir new --launch-budget 2");
    let ran = machine.perfctl("compare previous latest --format json").exits(2);
    assert_eq!(ran.json()["compared"], 2);
    assert!(ran.json()["warnings"].to_string().contains("The new run is incomplete"));
}

#[test]
fn unchecked_answers_are_counted() {
    let checks_one = r#"[ $n = 1 ] && more=', "correct": true'"#;
    for command in [GATE, "suite sizes.yaml --build-dir new"] {
        let ran = shell_builds("", checks_one).perfctl(&format!("{command} --format json"));
        assert_eq!(ran.json()["unchecked"], 3);
        assert!(ran.json()["summary"].as_str().unwrap().ends_with("3 answers not checked"));
    }
}
