//! A secret reaches the client, and no file, report or terminal.

use crate::support::{Ran, Sandbox, quoted, read_json};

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
    run(&format!("{suite} --dry-run")).exits(0).prints(r#"HF_TOKEN="$HF_TOKEN" MAX_TOKENS=64"#);
    run(&format!("{suite} -v -o c.md -o r.html -o r.json -o r.xml -o r.csv"))
        .exits(1)
        .prints("<secret> was refused by <secret>")
        .prints("HF_TOKEN=<secret>");
    run(&format!("{suite} --against-env=HF_TOKEN={VALUE}-5 --launches 3 -o g.md")).exits(1);
    run("doctor --build-dir build --bundle bundle.txt --format json");
    run("doctor --format json").exits(0).prints("AMD_PASSWD");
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
    machine.perfctl("resume").exits(2).logs("--env HF_TOKEN=VALUE");
    machine.perfctl("resume --env OTHER=1").exits(2).logs("OTHER is not a secret of this run");
    machine.perfctl(&format!("resume --launch-budget 1 --env HF_TOKEN={VALUE}"));
    Ran::from(machine.command("resume").env("HF_TOKEN", VALUE)).exits(0);
    machine.perfctl("resume").exits(0);
    assert_eq!((machine.read("seen").lines().count(), tokens_seen(&machine)), (5, 1));
    // The command that a report prints has the placeholder.
    machine.perfctl("suite s.yaml --env 'HF_TOKEN=<secret>'").exits(2).logs("give it again");

    machine.perfctl(&format!("{start} --against-env HF_TOKEN={VALUE}-old"));
    let resume = format!("resume --env HF_TOKEN={VALUE}");
    machine.perfctl(&resume).exits(2).logs("--against-env HF_TOKEN=VALUE");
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
        .logs("--env");
    assert_nowhere(&machine);
    let mut direct = machine.program("sh");
    let client = format!("{} 1", quoted(&machine.path("client")));
    Ran::from(direct.args(["-c", &client]).env("HF_TOKEN", VALUE)).exits(0);
    assert_eq!((machine.read("seen").lines().count(), tokens_seen(&machine)), (6, 1));
}

#[test]
fn one_that_would_be_stored_with_a_problem_is_refused() {
    let machine = machine();
    let problem = format!("command: './client {{hf_token}}', fields: {{hf_token: {VALUE}}}");
    machine.write("field.yaml", format!("problems: [{{kind: command, {problem}}}]"));
    let url = format!("https://me:{VALUE}@example.invalid");
    for command in [
        format!("run command 'command=env HF_TOKEN={VALUE} ./client'"),
        format!("run command 'command=./client --api-key {VALUE}' --dry-run"),
        format!("run command 'command=./client {url}' -v"),
        format!("run command 'command=./client {VALUE}' --env HF_TOKEN={VALUE}"),
        format!("suite s.yaml -v -- --token {VALUE}"),
        format!("run matmul --build-dir build -- --password={VALUE}"),
        format!("suite s.yaml --slurm --dry-run --sbatch='--comment {url}'"),
        "suite field.yaml --list".to_owned(),
        "suite field.yaml --write-suite copy.yaml".to_owned(),
    ] {
        machine.perfctl(&command).exits(2).never_says(VALUE).logs("with --env");
    }
    let mut inherited = machine.command(&format!("run command 'command=./client {VALUE}'"));
    Ran::from(inherited.env("HF_TOKEN", VALUE)).exits(2).never_says(VALUE);
    std::fs::remove_file(machine.path("field.yaml")).unwrap();
    assert_nowhere(&machine);
    let settings = "./client --tokens 1..8192 --max-tokens 512 --key size";
    machine.perfctl(&format!("run command 'command=env MAX_TOKENS=4096 {settings}'")).exits(0);
}

#[test]
fn one_within_a_value_a_label_or_a_mistake_is_hidden() {
    let machine = machine();
    let suite = "suite s.yaml --filter p=1 -v -o r.html";
    let token = format!("'--token {VALUE}'");
    for (options, code) in [
        (format!("--env EXTRA={token}"), 0),
        (format!("--label={token}"), 0),
        (format!("--label 'from https://me:{VALUE}@example.invalid'"), 0),
        (format!("--env 'MY-TOKEN={VALUE}'"), 2),
        (format!("--hf-token={VALUE}"), 2),
        (format!("--timeout API_KEY={VALUE}"), 2),
        (format!("--build-dir https://me:{VALUE}@example.invalid"), 2),
    ] {
        machine.perfctl(&format!("{suite} {options}")).exits(code).never_says(VALUE);
    }
    assert_nowhere(&machine);
    machine.write("perfctl.toml", format!("env = [\"HF_TOKEN={VALUE}\""));
    machine.perfctl(suite).exits(2).never_says(VALUE);
}

#[test]
fn one_in_the_command_that_builds_a_commit_is_hidden() {
    let machine = machine();
    let commit = "git -c user.name=a -c user.email=a@example.invalid commit -qm one";
    let git = format!("git init -q && git add client && {commit}");
    Ran::from(machine.program("sh").args(["-c", &git])).exits(0);
    let build = format!("--build 'echo fetching --token {VALUE}'");
    let bisect = format!("bisect --each HEAD {build} --suite s.yaml --filter p=1 -v -o r.md");
    machine.perfctl(&bisect).exits(0).never_says(VALUE);
    assert_nowhere(&machine);
}

#[test]
fn one_that_an_earlier_version_stored_reaches_the_client_and_no_report() {
    let machine = machine();
    let client = r#"echo "$3" >>seen; echo "bad: $3" >&2; [ $1 = 1 ] && echo '{"ns": [100]}'"#;
    machine.script("client", client);
    let problem = "command: './client {p} --token {word}', sweep: {p: 1..2, word: [1]}";
    machine.write("s.yaml", format!("problems: [{{kind: command, {problem}}}]"));
    machine.perfctl("suite s.yaml --launch-budget 2");
    let path = machine.runs()[0].join("run.json");
    let mut manifest = read_json(&path);
    manifest["perfctl_version"] = "0.1.0".into();
    let stored = manifest.to_string().replace(r#""word":1"#, &format!(r#""word":"{VALUE}""#));
    machine.write(&path, stored);

    machine.perfctl("resume -v --retry-failed").exits(1).never_says(VALUE).prints("bad: <secret>");
    assert_eq!(machine.read("seen").lines().filter(|line| *line == VALUE).count(), 5);
    for format in ["table", "json", "csv", "md", "junit", "html"] {
        machine.perfctl(&format!("show latest --format {format}")).exits(1).never_says("made-up");
    }
    let ids = machine.perfctl("show latest --format json").column("results", "id");
    assert!(ids.iter().all(|id| manifest.to_string().contains(id)));
    std::fs::remove_file(path).unwrap();
    std::fs::remove_file(machine.path("seen")).unwrap();
    assert_nowhere(&machine);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let machine = Sandbox::bare();
    let problem = r#"command: 'false {tag}', fields: {tag: "a\e]0;title\a\x01\u009b\r"}"#;
    machine.write("s.yaml", format!("problems: [{{kind: command, {problem}}}]"));
    for command in [
        "suite s.yaml --dry-run",
        "suite s.yaml --list",
        "suite s.yaml -v --against-env A=1",
        "suite s.yaml --format csv",
        "suite s.yaml --format json",
        "suite 'absent\x1b[2J\x01'",
        "suite s.yaml --timeout '\x1b[2J\r'",
    ] {
        let ran = machine.perfctl(command);
        let printed = ran.stdout + &ran.stderr;
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{command}: {printed:?}");
    }
}
