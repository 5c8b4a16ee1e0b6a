//! Whatever a goal meets, its exit code, verdict line, JSON and JUnit say the same.

use crate::support::{Fault, Rule, Sandbox, Script};

const GOALS: [&str; 8] = [
    "suite sizes.yaml --build-dir new --launches 2",
    "suite sizes.yaml --build-dir new --against old --launches 4",
    "suite sizes.yaml --build-dir new --against old --launches 4 --fail-inconclusive",
    "tune hipblaslt sizes.yaml --build-dir new --launches 3 -o tuning.txt",
    "tune search tiles.yaml --build-dir new --launches 3",
    "profile kernel sizes.yaml --build-dir new",
    "compare previous latest",
    "doctor --build-dir new --bundle bundle.txt",
];

fn random_script(random: &mut fastrand::Rng) -> Script {
    let when = random.choice(["-m 100 ", "-m 200 ", ""]).unwrap();
    let fault = random.choice([Fault::Crash, Fault::WrongAnswer, Fault::Unsupported]).unwrap();
    let rules = match random.u8(..4) {
        0 => vec![Rule::fault(when, fault)],
        1 => vec![Rule::slowdown(when, 1.5)],
        _ => Vec::new(),
    };
    Script { noise: random.choice([0.0, 0.0, 0.3]).unwrap(), ..Script::with(rules) }
}

fn machine(random: &mut fastrand::Rng) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build("old", random_script(random));
    machine.build("new", random_script(random));
    machine
        .write("sizes.yaml", "problems: [{kind: matmul, sweep: {n: 128, k: 128, m: [100, 200]}}]");
    let tiles = "{kind: gemm, fields: {mac_n: 64, mac_k: 64}, sweep: {mac_m: [64, 128]}}";
    machine.write("tiles.yaml", format!("problems: [{tiles}]"));
    let trace =
        "printf 'Kernel_Name,Start_Timestamp,End_Timestamp\\nk,1,3\\n' >profile_kernel_trace.csv";
    let profiler = format!(
        "while [ $# != 0 ] && [ \"$1\" != -- ]; do [ \"$1\" = -d ] && dir=$2; shift; done
        [ $# = 0 ] && exit; shift; \"$@\" && mkdir -p \"$dir\" && cd \"$dir\" && {trace}"
    );
    machine.script("bin/rocprofv3", &profiler);
    machine
}

/// Runs a command in JSON, and the same again or `show` in the other formats. Returns its outcome.
fn check(machine: &Sandbox, command: &str) -> Option<String> {
    let takes_files = !command.starts_with("tune hipblaslt");
    let files = if takes_files { "-o - -o a.txt -o a.xml" } else { "" };
    let ran = machine.perfctl(&format!("{command} --format json {files}"));
    if ran.stdout.is_empty() {
        // It was refused.
        ran.exits(2);
        return None;
    }
    let (json, code) = (ran.json(), ran.code.unwrap());
    if !takes_files {
        machine.perfctl("show latest -o a.txt -o a.xml").exits(code);
    }
    let outcome = json["outcome"].as_str().unwrap();
    let label = match (outcome, code) {
        ("pass", 0) => "PASS: ",
        ("failed", 1) | ("regressed", 3) => "FAIL: ",
        ("undecided", 2) => "UNDECIDED: ",
        _ => panic!("`{command}` is {outcome}, and exits with {code}"),
    };
    let table = machine.read("a.txt");
    assert!(table.lines().any(|line| line.starts_with(label)), "{command}\n{table}");
    assert!(json["summary"].as_str().unwrap().starts_with(label) && json["complete"].is_boolean());
    assert_eq!(machine.read("a.xml").contains("<failure"), code != 0, "{command}");
    if !command.starts_with("compare") && !command.starts_with("doctor") {
        assert_eq!(
            machine.perfctl("show latest --format json").exits(code).json()["outcome"],
            outcome
        );
    }
    Some(outcome.to_owned())
}

#[test]
fn every_form_of_an_outcome_agrees() {
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let machine = machine(&mut random);
        for goal in GOALS {
            let launches = !goal.starts_with("compare") && !goal.starts_with("doctor");
            let budget = random.choice(["--launch-budget 2", "", ""]).filter(|_| launches);
            if !launches {
                machine.perfctl("suite sizes.yaml --build-dir old --quick");
                machine.perfctl("suite sizes.yaml --build-dir new --quick");
            }
            seen.extend(check(&machine, &format!("{goal} {}", budget.unwrap_or_default())));
        }
    }
    assert_eq!(Vec::from_iter(seen), ["failed", "pass", "regressed", "undecided"]);
}
