//! `perfctl.toml`, and options that would have no effect.

use crate::support::{Ran, Sandbox, Script, read_json};

#[test]
fn a_project_file_gives_defaults_that_the_command_line_replaces() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.write("perfctl.toml", "\u{feff}build_dir = [\"build\"]\nlaunches = 2\n\n[run]\nformat = \"json\"\nenv = [\"HIP_MINE=1\"]");
    machine.write(".git/HEAD", "");
    machine.write("deep/down/file", "");
    let run = |args: &str| Ran::from(machine.command(args).current_dir(machine.path("deep/down")));
    assert_eq!(run("run matmul").exits(0).launch_counts(), [2]);
    assert_eq!(run("run matmul --launches 3").exits(0).launch_counts(), [3]);
    assert_eq!(machine.calls()[0].env["HIP_MINE"], "1");
    for (text, cause) in [
        ("lanches = 2", "`launches`"),
        ("[suit]", "`suite`"),
        ("timeout = \"soon\"", "expected a time"),
        ("a =", "line 1"),
    ] {
        machine.write("perfctl.toml", text);
        run("run matmul").exits(2).logs("perfctl.toml").logs(cause);
    }
}

fn machine_with(settings: &str) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.write("perfctl.toml", format!("build-dir = 'build'\n{settings}"));
    machine
}

fn last_manifest(machine: &Sandbox) -> serde_json::Value {
    read_json(&machine.runs().last().unwrap().join("run.json"))
}

#[test]
fn a_value_is_checked_only_by_the_commands_that_use_it() {
    let machine = machine_with("launches = 1\narch = 'gfx1152'\nrundir = 'nightly'");
    machine.perfctl("doctor").exits(0);
    assert_eq!(
        machine.perfctl("run matmul --arch gfx942 --format json").exits(0).launch_counts(),
        [1]
    );
    assert_eq!(machine.perfctl("history --format json").exits(0).list("runs").len(), 1);
    machine.perfctl("tune config --size 8x8x8 -o c.yaml").exits(2).logs("`arch` is not valid for");
    machine.write("perfctl.toml", "not toml");
    machine.perfctl("suite --help").exits(0);
}

#[test]
fn launches_limit_a_gate_only_from_its_own_table() {
    let gate = "run matmul --against-env OLD=1";
    for (settings, most) in [
        ("launches = 3", 80),
        ("[run]\nlaunches = 3", 80),
        ("launches = 3\n[gate]\nlaunches = 9", 9),
    ] {
        let machine = machine_with(settings);
        machine.perfctl(gate).exits(0);
        assert_eq!(last_manifest(&machine)["goal"]["rule"]["max_launches"], most, "{settings}");
        assert_eq!(machine.perfctl("run matmul --format json").launch_counts(), [3]);
    }
}

#[test]
fn a_setting_satisfies_an_option_and_demands_none() {
    machine_with("slurm = true").perfctl("run matmul --partition gpu --dry-run").exits(0);
    let machine = machine_with("partition = 'gpu'\nfull = true\nquiet = true\nmin-change = '5%'");
    assert_eq!(machine.perfctl("run matmul").exits(0).stderr, "");
    assert_eq!(last_manifest(&machine)["options"]["kernel_time"], "full");
    machine.perfctl("-v run matmul --kernel-time 2s").exits(0).logs("taking defaults from");
    assert_eq!(last_manifest(&machine)["options"]["kernel_time"]["seconds"], 2.0);
    machine.perfctl("run matmul --account mine").exits(2).logs("--slurm");
    machine_with("seed = [1, 2]").perfctl("run matmul").exits(2).logs("one value");
}

#[test]
fn the_policy_is_a_key() {
    let machine = machine_with("policy = 'policy.toml'");
    machine.write("policy.toml", "[[rule]]\nmatch = 'matmul'\nallow = '50%'\nreason = 'agreed'");
    machine.perfctl("run matmul").exits(0);
    machine
        .perfctl("run matmul --env STAND_IN_SLOWDOWN=1.2 --against-env A=1")
        .exits(0)
        .prints("agreed");
    machine.write("policy.toml", "");
    machine.perfctl("show latest").exits(0);
    machine.perfctl("show latest --policy policy.toml").exits(3);
}

#[test]
fn run_refuses_an_option_that_it_would_ignore() {
    let machine = machine_with("");
    for options in [
        "--min-change 5%",
        "--tolerance 5%",
        "--fail-inconclusive",
        "--policy p.toml",
        "--tasks 2",
        "--keep-solution-index",
        "--since-logic old",
        "--run_sh run.sh",
        "--problems_dir problems",
        "--dump_csv --against build",
    ] {
        machine.perfctl(&format!("run matmul {options}")).exits(2).logs("has no effect");
    }
    assert!(machine.calls().is_empty());
    machine.perfctl("suite sgemm --dry-run --fail-inconclusive").exits(0).logs("has no effect");
}

#[test]
fn a_key_at_the_top_does_not_change_what_it_was_not_meant_for() {
    let machine = machine_with("workspace = '32M'\n[gate]\npolicy = 'absent.toml'");
    machine.perfctl("run matmul --launches 1").exits(0);
    assert!(!machine.path("32M").exists());
    for mistake in ["run matmul --workspace 32M", "suite cpu/all --list --workspace 33554432"] {
        machine.perfctl(mistake).exits(2).logs("not a size");
    }
    machine.perfctl("tune hipblaslt x.log --workspace out").exits(2).logs("expected a size");
    machine.perfctl("run matmul --against-library rocblas --dry-run").exits(2).logs("absent.toml");

    machine.write("perfctl.toml", "timeout = '1ms'");
    machine.script("slow", r#"sleep 0.2; echo '{"ns": [5]}'"#);
    machine
        .perfctl("run command command=./slow --timeout 1h --launch-budget 1")
        .prints("incomplete");
    machine.perfctl("resume").exits(0);
}

#[test]
fn the_files_variables_reach_both_sides_unless_the_command_line_names_them() {
    let machine = machine_with("env = ['A=file', 'B=file']\n[run]\nenv = ['B=table', 'C=table']");
    machine.build("old", Script::default());
    for (options, new, baseline) in [
        ("--against-env D=old", "A=file B=table C=table", "A=file B=table C=table D=old"),
        ("--against-env A=old", "A=file B=table C=table", "A=old B=table C=table"),
        ("--env A=new --against old", "A=new B=table C=table", "A=new B=table C=table"),
        (
            "--env A=new --env E=new --against-env C=old",
            "A=new B=table C=table E=new",
            "A=file B=table C=old",
        ),
    ] {
        machine.perfctl(&format!("run matmul --launch-budget 2 {options}"));
        let manifest = last_manifest(&machine);
        let variables = |side: &str| {
            let pairs: Vec<[String; 2]> =
                serde_json::from_value(manifest[side]["env"].clone()).unwrap();
            Vec::from_iter(pairs.iter().map(|pair| pair.join("="))).join(" ")
        };
        assert_eq!([variables("build"), variables("baseline")], [new, baseline], "{options}");
    }
}

#[test]
fn a_number_keeps_its_spelling() {
    let machine = machine_with("label = 6.10");
    machine.perfctl("run cpu 8x8x8 --quick").exits(0);
    assert_eq!(machine.perfctl("runs --format json").column("runs", "label"), ["6.10"]);
}
