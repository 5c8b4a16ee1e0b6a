//! `tune search`.

use serde_json::json;

use crate::support::{Fault, Rule, Sandbox, Script, read_json};

/// A bowl around x = 13, y = 7, whose centre moves with `size`. A large x + y fails, and x = 0 lies.
fn machine() -> Sandbox {
    let machine = Sandbox::bare();
    machine.script(
        "client",
        r#"echo "$@" >>tried; [ $(($2 + $3)) -gt 30 ] && exit 1
[ $2 = 0 ] && echo '{"ns": [1], "correct": false}' && exit
echo "{\"ns\": [$((100 + ($2 - $1) * ($2 - $1) * 4 + ($3 - 7) * ($3 - 7)))]}""#,
    );
    machine.write(
        "bowl.yaml",
        "problems:
  - kind: command
    command: ./client {size} {x} {y} {idle}
    fields: {tunable: [x, y, idle]}
    sweep: {size: [13, 5], x: 0..20, y: 0..20, idle: [a, b, c]}
    where: x != y + 1",
    );
    machine
}

#[test]
fn each_problem_is_searched_within_its_budget_and_repeats_under_a_seed() {
    let machine = machine();
    let search = "tune search bowl.yaml --budget 40 --seed 3 -o best.yaml --format json";
    let best = machine.perfctl(search).exits(0).list("best");
    for (best, size) in best.iter().zip([13, 5]) {
        assert_eq!(
            [&best["fields"]["size"], &best["tried"], &best["confirmed"]],
            [&json!(size), &json!(40), &json!(true)]
        );
        assert!((100.0..=102.0).contains(&best["median_ns"].as_f64().unwrap()), "{best}");
        assert!(best["importance"]["x"].as_f64() > best["importance"]["idle"].as_f64());
    }
    assert_eq!(machine.plan("suite best.yaml")[1]["fields"], best[1]["fields"]);
    let tried = machine.read("tried");
    assert_eq!(tried.lines().collect::<std::collections::HashSet<_>>().len(), 80);
    let numbers =
        |line: &str| line.split(' ').filter_map(|word| word.parse().ok()).collect::<Vec<u32>>();
    assert!(tried.lines().map(numbers).all(|point| point[1] != point[2] + 1));
    machine.perfctl(search).exits(0);
    assert_eq!(machine.read("tried"), tried.repeat(2));
}

#[test]
fn a_full_budget_ranks_everything_and_a_wrong_answer_never_wins() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let rules = [
        Rule::slowdown("--mac_m=64 ", 0.5),
        Rule::fault("--mac_m=64 ", Fault::WrongAnswer),
        Rule::slowdown("--mac_m=128 ", 0.8),
        Rule::slowdown("--mac_k=32 ", 0.9),
    ];
    machine.build("build", Script::with(rules));
    machine.write("tiles.yaml", "problems: [{kind: gemm, fields: {noCheck: true}, sweep: {mac_m: [32, 64, 128], mac_k: [16, 32]}}]");
    let best = machine
        .perfctl("tune search tiles.yaml --build-dir build --format json")
        .exits(0)
        .list("best")
        .remove(0);
    let ranking: Vec<_> = best["ranking"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["fields"]["mac_m"], row["fields"]["mac_k"]]))
        .collect();
    assert_eq!(json!(ranking), json!([[128, 32], [128, 16], [32, 32], [32, 16]]));
    machine
        .perfctl("show latest")
        .exits(0)
        .prints("confirmed 10.0% faster")
        .prints("What mattered");
}

#[test]
fn a_huge_space_is_never_listed() {
    let machine = machine();
    machine.write("huge.yaml", "problems: [{kind: command, command: './client 3 {x} 7 {a} {b} {c}', fields: {tunable: [x, a, b, c]}, sweep: {x: 1..20, a: 1..1000, b: 1..1000, c: 1..1000}}]");
    assert_eq!(
        machine.perfctl("tune search huge.yaml --budget 16 --format json").exits(0).list("best")[0]
            ["tried"],
        16
    );
    machine.perfctl("suite huge.yaml").exits(2).logs("tune search");
}

const SMALL_SEARCH: &str =
    "tune search bowl.yaml --filter size=13 --budget 8 --seed 3 --format json";

#[test]
fn a_winner_stands_whatever_would_be_decided_now() {
    let machine = machine();
    let decided = machine.perfctl(SMALL_SEARCH).exits(0).list("best");
    let path = machine.runs()[0].join("run.json");
    let mut manifest = read_json(&path);
    manifest["options"]["seed"] = json!(4);
    manifest["goal"]["rule"]["min_change"] = json!(0.99);
    machine.write(&path, manifest.to_string());
    let shown = machine.perfctl("show latest --format json").exits(0).list("best");
    assert_eq!((&shown[0]["verdict"], &shown[0]["id"]), (&json!("faster"), &decided[0]["id"]));
}

#[test]
fn an_unconfirmed_leader_is_undecided_and_a_users_file_is_kept_as_a_copy() {
    let machine = machine();
    machine.write("best.yaml", "my own");
    let cut_short = machine.perfctl(&format!("{SMALL_SEARCH} -o best.yaml --launch-budget 8"));
    cut_short.exits(2).logs("best.yaml.1.bak");
    assert_eq!(machine.read("best.yaml.1.bak"), "my own");
    assert!(machine.read("best.yaml").contains("not confirmed"));
    machine.perfctl("resume").exits(0);
    machine.write("best.yaml", "edited");
    machine.perfctl("resume").exits(0);
    assert_eq!(machine.read("best.yaml"), "edited");
}

#[test]
fn resume_writes_winners_that_are_gone() {
    let machine = machine();
    machine.perfctl("tune search bowl.yaml --budget 10 --seed 1 -o best.yaml").exits(0);
    let winners = machine.read("best.yaml");
    std::fs::remove_file(machine.path("best.yaml")).unwrap();
    machine.perfctl("resume").exits(0);
    assert_eq!(machine.read("best.yaml"), winners);
}
