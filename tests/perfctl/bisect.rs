//! `bisect`, on a real git repository.

use crate::support::{Ran, Rule, Sandbox, Script};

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
        "problems: [{kind: matmul, fields: {k: 9999}, sweep: {m: [100, 200, 300]}}]",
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
}

#[test]
fn it_measures_a_list_of_commits_and_keeps_the_builds() {
    let (machine, hashes) = machine_with_history();
    let ran =
        machine.perfctl(&format!("bisect --each {} {} {OPTIONS}", hashes[41], hashes[50])).exits(0);
    assert_eq!(ran.column("runs", "commit"), [hashes[41].as_str(), &hashes[50]]);
    machine
        .perfctl(&format!("bisect {} {} {OPTIONS} --min-change 3", hashes[41], hashes[50]))
        .exits(0)
        .says("nothing to bisect");
    assert_eq!(machine.read("built").len(), 2);
    machine
        .perfctl(&format!("bisect HEAD {} {OPTIONS}", hashes[0]))
        .exits(2)
        .says("older, good commit first");
}
