//! The value of a variable that may be a secret reaches the client, and no file or report.

use crate::support::{Ran, Sandbox, quoted};

const VALUE: &str = "made-up-value";

/// Its client prints its environment, works only with the right token, and fails on `p=2`.
fn machine() -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.script(
        "client",
        r#"env; echo "$HF_TOKEN" | cksum >>seen
[ $1 = 2 ] && { echo "error: $HF_TOKEN was refused by $ROCM_INDEX" >&2; exit 1; }
echo '{"ns": [100]}'"#,
    );
    machine
        .write("s.yaml", "problems: [{kind: command, command: './client {p}', sweep: {p: 1..2}}]");
    machine
}

#[track_caller]
fn assert_nowhere(machine: &Sandbox) {
    let mut grep = machine.program("grep");
    assert_eq!(Ran::from(grep.args(["-rl", VALUE, "."])).stdout, "");
}

/// How many different tokens the client has been given.
fn tokens_seen(machine: &Sandbox) -> usize {
    machine.read("seen").lines().collect::<std::collections::HashSet<_>>().len()
}

#[test]
fn no_file_or_report_has_it() {
    let machine = machine();
    let run = |args: &str| {
        let mut command = machine.command(args);
        command.env("AMD_GITHUB_PAT", format!("{VALUE}-1")).env("AMD_PASSWD", format!("{VALUE}-2"));
        command.env("ROCM_INDEX", format!("https://me:{VALUE}-3@example.invalid"));
        Ran::from(&mut command).never_says(VALUE)
    };
    let suite = format!("suite s.yaml --env HF_TOKEN={VALUE}-4 --env=MAX_TOKENS=64");
    run(&format!("{suite} --dry-run")).exits(0).says(r#"HF_TOKEN="$HF_TOKEN" MAX_TOKENS=64"#);
    run(&format!("{suite} -v -o c.md -o r.html -o r.json -o r.xml -o r.csv"))
        .exits(1)
        .says("<secret> was refused by <secret>")
        .says("HF_TOKEN=<secret>");
    run(&format!("{suite} --against-env=HF_TOKEN={VALUE}-5 --launches 3 -o g.md")).exits(1);
    run("doctor --build-dir build --bundle bundle.txt --format json");
    run("doctor --format json").exits(0).says("AMD_PASSWD");
    run(&format!("run matmul --build-dir build --env HF_TOKEN={VALUE}-4")).exits(0);
    std::fs::remove_file(machine.path("calls.jsonl")).unwrap();
    assert_nowhere(&machine);
    assert_eq!(tokens_seen(&machine), 2);
}

#[test]
fn resume_asks_for_it_again() {
    let machine = machine();
    let start = format!("suite s.yaml --filter p=1 --env HF_TOKEN={VALUE} --launch-budget 1");
    machine.perfctl(&start);
    machine.perfctl("show latest").never_says("give it again");
    machine.perfctl("resume").exits(2).says("--env HF_TOKEN=VALUE");
    machine.perfctl("resume --env OTHER=1").exits(2).says("OTHER is not a secret of this run");
    machine.perfctl(&format!("resume --launch-budget 1 --env HF_TOKEN={VALUE}"));
    Ran::from(machine.command("resume").env("HF_TOKEN", VALUE)).exits(0);
    machine.perfctl("resume").exits(0);
    assert_eq!((machine.read("seen").lines().count(), tokens_seen(&machine)), (5, 1));
    // The command that a report prints has the placeholder.
    machine.perfctl("suite s.yaml --env 'HF_TOKEN=<secret>'").exits(2).says("give it again");

    machine.perfctl(&format!("{start} --against-env HF_TOKEN={VALUE}-old"));
    let resume = format!("resume --env HF_TOKEN={VALUE}");
    machine.perfctl(&resume).exits(2).says("--against-env HF_TOKEN=VALUE");
    machine.perfctl(&format!("{resume} --against-env HF_TOKEN={VALUE}-old")).exits(0);
    assert_eq!(tokens_seen(&machine), 2);
    assert_nowhere(&machine);
}

#[test]
fn a_slurm_task_inherits_it() {
    let machine = machine();
    machine.script("bin/squeue", "");
    machine.script("bin/sbatch", r#"for script; do :; done; sh "$script" >&2; echo 1"#);
    let submit = "suite s.yaml --filter p=1 --slurm --no-wait --tasks 1";
    machine.perfctl(&format!("{submit} -v --env HF_TOKEN={VALUE}")).exits(0).never_says(VALUE);
    machine
        .perfctl(&format!("{submit} --sbatch=--export=ALL,HF_TOKEN={VALUE}"))
        .exits(2)
        .says("--env");
    assert_nowhere(&machine);
    let mut direct = machine.program("sh");
    let client = format!("{} 1", quoted(&machine.path("client")));
    Ran::from(direct.args(["-c", &client]).env("HF_TOKEN", VALUE)).exits(0);
    assert_eq!((machine.read("seen").lines().count(), tokens_seen(&machine)), (6, 1));
}

#[test]
fn one_that_is_written_into_a_problem_is_warned_of() {
    let machine = machine();
    let run = |argument: &str| {
        let mut command = machine.command(&format!("run command 'command=./client {argument}'"));
        Ran::from(command.env("HF_TOKEN", VALUE)).exits(0)
    };
    run(VALUE).says("have the program read the variable itself");
    run("1").never_says("secret");
}
