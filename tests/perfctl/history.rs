//! `history`, and `compare --history`.

use serde_json::json;

use crate::reports::browser::read_page;
use crate::support::{Ran, Rule, Sandbox, Script};

#[test]
fn a_step_is_found_at_its_run_and_a_quiet_history_sharpens_compare() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine
        .write("sizes.yaml", "problems: [{kind: matmul, sweep: {n: 128, k: 128, m: [100, 200]}}]");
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
        .prints("NO_COMMIT-007")
        .prints("▁")
        .prints("1 with a step");

    measure(1.04, 1.1);
    machine.perfctl("compare previous latest").exits(2);
    machine
        .perfctl("compare previous latest --history perfctl-runs")
        .exits(3)
        .prints("1 slower, 1 same");
    machine.perfctl("history build").exits(2).logs("no run");
}

/// A nightly job of two problems, whose client does as it is told each night.
struct Nightly {
    machine: Sandbox,
    nights: usize,
}

impl Nightly {
    fn after_steady_nights(nights: usize) -> Self {
        let machine = Sandbox::bare();
        machine.script(
            "client",
            r#"ns=$(cat time.$1) && [ $ns != 0 ] || { echo 'error: no kernel' >&2; exit 1; }
echo "{\"ns\": [$ns], \"device\": \"${MODEL:-MI300X}\"}""#,
        );
        machine.write(
            "s.yaml",
            "problems: [{kind: command, command: './client {p}', sweep: {p: 1..2}}]",
        );
        let mut nightly = Self { machine, nights: 0 };
        nightly.git("init -q");
        nightly.measure(nights, [100.0, 100.0], "");
        nightly
    }

    fn git(&self, args: &str) -> String {
        let mut git = self.machine.program("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        Ran::from(git.args(args.split(' '))).exits(0).stdout.trim().to_owned()
    }

    /// A time of 0 is a crash.
    fn measure(&mut self, nights: usize, times: [f64; 2], options: &str) {
        for _ in 0..nights {
            self.nights += 1;
            let wobble = 1.0 + (self.nights * 7 % 5) as f64 * 0.001;
            for (problem, time) in [1, 2].into_iter().zip(times) {
                self.machine
                    .write(format!("time.{problem}"), format!("{:.0}", time * wobble * 1e3));
            }
            self.git("commit -q --allow-empty -m night");
            self.machine.perfctl(&format!("suite s.yaml --launches 1 {options}"));
        }
    }

    /// Every format must agree with the exit code.
    #[track_caller]
    fn judge(&self, options: &str, code: i32) -> Ran {
        let history = format!("history --fail-on-new {options} -o h.json -o h.xml");
        let ran = self.machine.perfctl(&history).exits(code);
        let json: serde_json::Value = serde_json::from_str(&self.machine.read("h.json")).unwrap();
        assert_eq!(json["outcome"], ["pass", "failed", "undecided", "regressed"][code as usize]);
        assert_eq!(self.machine.read("h.xml").contains("<failure"), code != 0);
        ran.prints(["PASS:", "FAIL:", "UNDECIDED:", "FAIL:"][code as usize])
    }

    fn accept(&self, rule: &str) {
        self.machine.write("p.toml", format!("[[rule]]\nmatch = 'p=2'\nreason = 'known'\n{rule}"));
    }
}

#[test]
fn a_problem_that_keeps_crashing_has_no_time_and_fails() {
    let mut nightly = Nightly::after_steady_nights(6);
    nightly.judge("3", 0);
    nightly.measure(3, [100.0, 0.0], "");
    let machine = &nightly.machine;
    let table = machine.perfctl("history --filter p=2").exits(0).prints("1 failing");
    table.prints("failed in 3 runs").prints("no kernel").never_says("100 µs");
    machine.perfctl("history --format junit").exits(0).prints(r#"failures="1""#);
    nightly.judge("3", 1);
    nightly.judge("2", 0).prints("from before: 1 failing");
    nightly.accept("expect = 'fail'");
    nightly.judge("3 --policy p.toml", 0).prints("1 accepted");
    nightly.accept("expect = 'fail'\nuntil = 2020-01-01");
    nightly.judge("3 --policy p.toml", 1).prints("expired");
    nightly.measure(1, [100.0, 100.0], "");
    nightly.judge("5", 0);
}

#[test]
fn a_slowdown_is_new_from_the_night_that_shows_it_until_it_is_old_or_undone() {
    let mut nightly = Nightly::after_steady_nights(8);
    let good = nightly.git("rev-parse --short=10 HEAD");
    nightly.measure(1, [100.0, 120.0], "");
    let bad = nightly.git("rev-parse --short=10 HEAD");
    nightly.judge("1", 2).prints("may be a spike");
    nightly.measure(1, [100.0, 120.0], "");
    nightly
        .judge("1", 3)
        .prints("in the last run;")
        .prints(&format!("perfctl bisect {good} {bad} "));
    nightly.measure(1, [100.0, 120.0], "");
    nightly.judge("3", 3);
    nightly.judge("2", 0);
    let trends = nightly.machine.perfctl("history --format json").exits(0).list("trends");
    let command = trends[0]["steps"][0]["bisect"].as_str().unwrap();
    assert!(command.starts_with(&format!("perfctl bisect {good} {bad} ")), "{command}");
    assert!(command.contains("--build BUILD_COMMAND --suite perfctl-runs/"), "{command}");
    for (rule, code) in [("allow = '25%'", 0), ("allow = '15%'", 3), ("floor = '30us'", 0)] {
        nightly.accept(rule);
        nightly.judge("3 --policy p.toml", code);
    }
    nightly.measure(2, [100.0, 100.0], "");
    nightly.judge("6", 0);
}

#[test]
fn a_slow_drift_is_called_a_drift() {
    let mut nightly = Nightly::after_steady_nights(5);
    for night in 1..=20 {
        nightly.measure(1, [100.0, 100.0 + 0.4 * f64::from(night)], "");
    }
    nightly.machine.perfctl("history").exits(0).prints("0 with a step; now 1 drifting");
    let trend = &nightly.machine.perfctl("history --format json").list("trends")[0];
    assert!((trend["drifts"][0]["change"].as_f64().unwrap() - 0.08).abs() < 0.01, "{trend}");
    nightly.judge("18", 3).prints("1 drifting in the last");
    nightly.judge("2", 0);
}

#[test]
fn too_little_to_go_on_is_undecided() {
    let mut nightly = Nightly::after_steady_nights(3);
    nightly.judge("1", 2).prints("fewer than 6 runs");
    nightly.measure(4, [100.0, 100.0], "");
    nightly.measure(1, [100.0, 100.0], "--launch-budget 1");
    nightly.judge("1", 2).prints("is incomplete");
    nightly.machine.perfctl("resume").exits(0);
    nightly.judge("1", 0);
    let newest = nightly.machine.perfctl("runs --format json").column("runs", "run_dir").pop();
    nightly.machine.write(format!("{}/run.json", newest.unwrap()), "{");
    nightly.judge("1", 2).prints("Left out a run");
    nightly.machine.perfctl("history --filter pp=1").exits(2).logs("`pp`");
}

#[test]
fn runs_on_two_models_and_of_unlike_lengths_are_told_apart() {
    let mut machine = Sandbox::with_gpus(&["gfx942"]);
    machine.perfctl("run matmul iters=10 --build-dir build --quick").exits(0);
    machine.perfctl("history").exits(0).never_says("different lengths");
    machine.perfctl("run matmul iters=1000 --build-dir build --quick").exits(0);
    machine.set_gpus(&["gfx90a"]);
    machine.build("build", Script::default());
    machine.perfctl("run matmul --build-dir build --quick").exits(0);
    let ran = machine.perfctl("history --format json").exits(0).prints("very different lengths");
    let trends = ran.list("trends");
    assert_eq!([0, 1].map(|trend| trends[trend]["points"].as_array().unwrap().len()), [2, 1]);
}

#[test]
#[ignore = "needs PERFCTL_CHROMIUM"]
fn needs_chromium_to_open_a_problems_chart_with_its_step_and_command() {
    let mut nightly = Nightly::after_steady_nights(7);
    let good = nightly.git("rev-parse --short=10 HEAD");
    nightly.measure(3, [100.0, 120.0], "");
    nightly.machine.perfctl("history -o report.html").exits(0);
    let steps = "click('.label', 'p=2');
        return [dotsIn('.opened'), texts('.opened')[0], overflows()];";
    for width in [1440, 500] {
        let seen = read_page(&nightly.machine, width, steps);
        assert_eq!([&seen[0], &seen[2]], [&json!([10]), &json!(false)], "at {width} pixels");
        let text = seen[1].as_str().unwrap();
        assert!(text.contains(&format!("step in {good}..")), "{text}");
        assert!(text.contains(&format!("perfctl bisect {good} ")), "{text}");
    }
}
