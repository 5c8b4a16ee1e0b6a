//! `bisect`, on a real git repository.

use crate::support::{Ran, Rule, Sandbox, Script, read_json};

fn git(machine: &Sandbox, args: &str) -> String {
    let mut git = machine.program("git");
    git.args(["-C", "repo", "-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(args.split(' '));
    Ran::from(&mut git).exits(0).stdout.trim().to_owned()
}

/// 64 commits. The 31st, which is tried first, does not build. One problem slows by 10% at the
/// 41st, and another at the 11th.
fn machine_with_history() -> (Sandbox, Vec<String>) {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.write(
        "sizes.yaml",
        "problems: [{kind: matmul, fields: {n: 128, k: 9999}, sweep: {m: [100, 200, 300]}}]",
    );
    let steps = [Rule::slowdown("-m 300 ", 1.2), Rule::slowdown("-m 200 ", 1.1)];
    for count in 0..3 {
        machine.build(
            &format!("v{count}"),
            Script { noise: 0.005, ..Script::with(steps[..count].to_vec()) },
        );
    }
    machine.write("repo/version", "");
    git(&machine, "init -q");
    let commit = |number: usize| {
        let version =
            if number == 31 { 9 } else { usize::from(number >= 11) + usize::from(number >= 41) };
        machine.write("repo/version", format!("v{version}"));
        git(&machine, "add version");
        git(&machine, &format!("commit -q --allow-empty -m change-{number}"));
        git(&machine, "rev-parse HEAD")
    };
    let hashes = (0..64).map(commit).collect();
    (machine, hashes)
}

const OPTIONS: &str = "--repo repo --suite sizes.yaml --format json --build 'echo >>$HOME/built; cp -a $HOME/$(cat version) build'";

#[test]
fn it_names_each_planted_step_and_leaves_the_checkout_alone() {
    let (machine, hashes) = machine_with_history();
    machine.write("repo/version", "unsaved work");
    let bisect = format!("bisect {} HEAD {OPTIONS}", hashes[0]);
    machine.started(&mut machine.command(&bisect), 30).signal(libc::SIGINT).exits(130);
    machine.perfctl("show latest").exits(2).prints("the bisection is not finished");
    machine.perfctl("resume latest").exits(2).logs("perfctl bisect");
    let ran = machine.perfctl(&bisect).exits(3);
    assert_eq!(ran.column("culprits", "commit"), [hashes[11].as_str(), &hashes[41]]);
    assert_eq!(ran.json()["skipped"][0], hashes[31]);
    let problems = &ran.list("culprits")[1]["problems"];
    assert!(
        problems[0]["fields"]["m"] == 200
            && (problems[0]["change"].as_f64().unwrap() - 0.1).abs() < 0.02
    );
    assert_eq!(
        (machine.read("repo/version"), git(&machine, "rev-parse HEAD")),
        ("unsaved work".to_owned(), hashes[63].clone())
    );
    assert!(machine.read("built").len() <= 16);
    let headline = ran.json()["summary"].to_string();
    assert!(headline.contains("change-11") && headline.contains("change-41"), "{headline}");
    assert_eq!(git(&machine, "worktree list").lines().count(), 1);
    assert_eq!(machine.perfctl("show latest --format json").exits(3).stdout, ran.stdout);
    machine.perfctl("resume latest --format junit").exits(3).prints(r#"failures="2""#);
    assert_eq!(machine.perfctl("runs --format json").column("runs", "goal"), ["bisect"]);
    machine.perfctl("history").exits(2).logs("no run with timings");
}

#[test]
fn it_measures_a_list_of_commits_and_keeps_the_builds() {
    let (machine, hashes) = machine_with_history();
    let ran =
        machine.perfctl(&format!("bisect --each {} {} {OPTIONS}", hashes[41], hashes[50])).exits(0);
    assert_eq!(ran.column("runs", "commit"), [hashes[41].as_str(), &hashes[50]]);
    assert_eq!(machine.perfctl("show latest --format json").exits(0).stdout, ran.stdout);
    machine
        .perfctl(&format!("bisect {} {} {OPTIONS} --min-change 3", hashes[41], hashes[50]))
        .exits(0)
        .logs("nothing to bisect");
    machine.perfctl("show latest").exits(0).prints("3 same");
    assert_eq!(machine.read("built").len(), 2);
    machine
        .perfctl(&format!("bisect --each {} {} {OPTIONS}", hashes[31], hashes[50]))
        .exits(1)
        .prints("does not build");
    machine
        .perfctl(&format!("bisect HEAD {} {OPTIONS}", hashes[0]))
        .exits(2)
        .logs("older, good commit first");
}

/// A commit for each client, tagged c0, c1 and so on. A client gets the problem's number, 1 or 2.
fn machine_with_clients(clients: &[&str]) -> Sandbox {
    let machine = Sandbox::bare();
    machine.write(
        "s.yaml",
        "problems: [{kind: command, command: '{build_dir}/bench {p}', sweep: {p: 1..2}}]",
    );
    for (number, client) in clients.iter().enumerate() {
        let time = r#"t() { echo "{\"ns\": [$(($1 + $$ % 7))]}"; }"#;
        machine.script("repo/bench", &format!("{time}\n{client}"));
        for args in ["init -q", "add bench", "commit -q -m change", &format!("tag c{number}")] {
            git(&machine, args);
        }
    }
    machine
}

const BISECT: &str = "bisect c0 HEAD --repo repo --suite s.yaml";

#[test]
fn a_crash_at_the_bad_end_outranks_the_slowdown() {
    let machine = machine_with_clients(&["t 10000", "[ $1 = 1 ] && exit 1; t 13000"]);
    let ran = machine.perfctl(&format!("{BISECT} --build true --format json")).exits(1);
    assert_eq!((ran.list("culprits").len(), ran.list("failing").len()), (1, 1));
    machine.perfctl("show latest").exits(1).prints("1 problem failed at the bad commit");
}

#[test]
fn it_finds_the_commit_that_made_an_answer_wrong_past_one_that_crashes() {
    let wrong = r#"echo '{"ns": [10000], "correct": false}' #"#;
    let [first, second] = [1, 2].map(|number| format!("{wrong}{number}"));
    let machine =
        machine_with_clients(&["t 10000", "t 10001", "exit 1", "t 10002", &first, &second]);
    let ran = machine.perfctl(&format!("{BISECT} --build true --format json")).exits(1);
    let culprit = git(&machine, "rev-parse c4");
    assert_eq!(ran.column("culprits", "commit"), [culprit.as_str()]);
    assert_eq!(ran.column("failing", "commit"), [culprit.as_str(); 2]);
    machine.perfctl("show latest").exits(1).prints("the first failing commit is");
}

#[test]
fn the_command_that_history_prints_finds_the_commit() {
    let machine = Sandbox::bare();
    machine.write("s.yaml", "problems: [{kind: command, command: '{build_dir}/bench'}]");
    let night = |number: usize, ns: u32, tile: u32| {
        let answer = format!(
            r#"{{\"ns\": [$(({ns} + $$ % 7 + EXTRA))], \"kernel\": \"Cijk_MT{tile}x16x64_PGR2\"}}"#
        );
        machine.script(
            "repo/out/bench",
            &format!("# {number}\n[ \"$EXTRA\" ] && [ {ns} != 0 ] && echo \"{answer}\""),
        );
        for args in ["init -q", "add out", &format!("commit -q -m night-{number}")] {
            git(&machine, args);
        }
        machine.perfctl("suite s.yaml --launches 1 --build-dir repo/out --env EXTRA=1");
    };
    let follow = |code: i32| {
        let ran = machine.perfctl("history --build true").exits(0);
        let command = ran.stdout.lines().find_map(|line| line.split_once(": perfctl ")).unwrap().1;
        machine.perfctl(command).exits(code)
    };
    (0..6).for_each(|number| night(number, 10_000, 64));
    (6..8).for_each(|number| night(number, 13_000, 32));
    machine.perfctl("history").prints("(another solution: MT64x16x64 → MT32x16x64)");
    let kept = machine.perfctl("history --filter kernel=MT32x16 --format json").exits(0);
    assert_eq!(kept.list("trends")[0]["steps"][0]["kernel_before"], "MT64x16x64");
    follow(3).prints("(night-6)").prints("another solution");
    night(8, 0, 32);
    follow(1).prints("(night-8)");
}

#[test]
fn a_commit_without_the_users_program_is_skipped() {
    let machine = machine_with_clients(&["t 10000", "t 10000 # lost", "t 13000"]);
    machine.script("build.sh", "! grep -q lost bench || rm bench");
    let build = machine.path("build.sh").display().to_string();
    let ran = machine.perfctl(&format!("{BISECT} --build {build} --format json")).exits(3);
    assert!(ran.json()["context"]["cpu"].is_null());
    assert_eq!(ran.list("skipped").len(), 1);
}

#[test]
fn two_bisections_share_their_builds() {
    let machine = machine_with_clients(&["t 10000", "t 13000"]);
    let bisect =
        format!("{BISECT} --build 'echo >>$HOME/built; touch part; sleep 1; test -e part'");
    let first = machine.started(&mut machine.command(&bisect), 0);
    machine.perfctl(&bisect).exits(3);
    first.wait().exits(3);
    assert_eq!(machine.read("built").len(), 2);
}

#[test]
fn its_steps_measure_by_time_as_the_first_gate_does() {
    let (machine, hashes) = machine_with_history();
    machine.build("v1", Script::with([Rule::slowdown("", 1.5)]));
    let first = machine.plan("suite sgemm").remove(0);
    let options = OPTIONS.replace("sizes.yaml", &format!("sgemm --filter {}", first["id"]));
    machine.perfctl(&format!("bisect {} {} {options}", hashes[9], hashes[12])).exits(3);
    let steps = glob::glob(&format!("{}/steps/*/run.json", machine.runs()[0].display())).unwrap();
    let plans: Vec<_> = steps.map(|path| read_json(&path.unwrap())["plan"].take()).collect();
    assert!(plans.len() >= 3 && plans.iter().all(|plan| plan[0]["by_time"] == true), "{plans:?}");
}

#[test]
fn a_suite_that_chooses_rocblas_runs_on_it_at_every_step() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.install(&["fast/rocblas-bench"], Script::default());
    machine.install(&["slow/rocblas-bench"], Script::with([Rule::slowdown("", 1.5)]));
    machine.write("repo/version", "");
    git(&machine, "init -q");
    let mut hashes = Vec::new();
    for version in ["fast", "fast", "slow", "slow"] {
        machine.write("repo/version", version);
        git(&machine, "add version");
        git(&machine, "commit -q --allow-empty -m change");
        hashes.push(git(&machine, "rev-parse HEAD"));
    }
    for suite in ["rocblas/all", "all"] {
        let options = OPTIONS.replace("sizes.yaml", &format!("{suite} --filter m=64"));
        let ran = machine.perfctl(&format!("bisect {} HEAD {options}", hashes[0])).exits(3);
        assert_eq!(ran.never_says("hipBLASLt").column("culprits", "commit"), [hashes[2].as_str()]);
    }
}

#[test]
fn one_budget_serves_all_steps_and_the_same_command_goes_on() {
    let (machine, hashes) = machine_with_history();
    let command = format!("bisect {} {} {OPTIONS}", hashes[0], hashes[20]);
    let first = machine.perfctl(&format!("{command} --launch-budget 30")).exits(2);
    assert_eq!(first.json()["complete"], false);
    assert!(machine.calls().len() <= 30, "{}", machine.calls().len());

    let rest = machine.perfctl(&format!("{command} --launch-budget=1000")).exits(3);
    assert_eq!(rest.json()["commit"], hashes[11]);
    assert_eq!(machine.runs().iter().filter(|run| run.join("steps").exists()).count(), 1);
}

#[test]
fn a_build_that_hangs_ends_with_the_time_budget() {
    let (machine, hashes) = machine_with_history();
    let options = "--repo repo --suite sizes.yaml --format json --build 'exec sleep 900'";
    let command = format!("bisect {} {} {options} --time-budget 2s", hashes[0], hashes[20]);
    assert_eq!(machine.perfctl(&command).exits(2).json()["outcome"], "undecided");
}
