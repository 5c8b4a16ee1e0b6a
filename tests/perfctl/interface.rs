//! What scripts and shells rely on.

use std::process::Stdio;

use crate::support::{Ran, Sandbox};

#[test]
fn shells_and_editors_get_their_files() {
    let machine = Sandbox::bare();
    machine.write(
        "completions",
        machine.perfctl("completions bash").exits(0).prints("--against").stdout,
    );
    Ran::from(machine.program("bash").arg("completions")).exits(0);
    machine.perfctl("man").exits(0).prints(".TH perfctl");
    machine.perfctl("man pages").exits(0);
    assert!(machine.read("pages/perfctl-tune-search.1").contains("budget"));
    let kinds =
        &machine.perfctl("schema").exits(0).json()["properties"]["problems"]["items"]["allOf"];
    assert_eq!(
        kinds[0]["then"]["properties"]["fields"]["properties"]["trans_A"]["enum"],
        serde_json::json!(["N", "T"])
    );
}

#[test]
#[ignore = "needs jsonschema and PyYAML for PERFCTL_PYTHON"]
fn needs_python_to_validate_every_suite_against_the_schema() {
    let machine = Sandbox::bare();
    machine.write("schema.json", machine.perfctl("schema").stdout);
    let validate = "import json, jsonschema, sys, yaml
validator = jsonschema.Draft202012Validator(json.load(open('schema.json')))
for path in sys.argv[1:]: validator.validate(yaml.safe_load(open(path)))";
    let check = |files: Vec<std::path::PathBuf>| {
        Ran::from(machine.program(crate::support::python()).args(["-c", validate]).args(files))
    };
    check(
        glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/[se]*[es]s/*/*.yaml"))
            .unwrap()
            .flatten()
            .collect(),
    )
    .exits(0);
    check(vec![machine.write("bad.yaml", "problems: [{kind: gemm, fields: {mac_mm: 1}}]")])
        .exits(1)
        .logs("mac_mm");
}

#[test]
fn a_command_offers_only_options_that_act_on_it() {
    let machine = Sandbox::bare();
    machine.perfctl("suite -h").exits(0).prints("--against").never_says("--seed");
    machine.perfctl("suite --help").exits(0).prints("--seed");
    machine.perfctl("scan --help").exits(0).never_says("--slurm");
    let config = "tune config --size 8x8x8 --type f16 --transpose TN --arch gfx942 -o configs";
    let ran = machine.perfctl(&format!("{config} --warm"));
    ran.exits(0).logs("--warm has no effect in `tune config`");
}

#[test]
fn a_closed_pipe_is_no_error() {
    for args in [
        "suite all --dry-run --arch gfx942",
        "suite hgemm --dry-run --arch gfx942 --format json",
        "suite all --dry-run --arch gfx942 --format csv",
        "completions zsh",
        "suite --list --format html",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            Ran::from(
                Sandbox::bare()
                    .command(&format!("{args} --quiet"))
                    .stdout(writer)
                    .stderr(Stdio::piped())
            )
            .exits(0)
            .stderr,
            ""
        );
    }
}

#[test]
#[ignore = "needs util-linux's script"]
fn needs_a_terminal_to_fit_its_width_and_obey_no_color() {
    let machine = Sandbox::bare();
    let in_terminal = |setting: &str| {
        let line = format!(
            "stty cols 70; {setting} {} suite all --launches 1 --filter 'm<=128'",
            env!("CARGO_BIN_EXE_perfctl")
        );
        Ran::from(machine.program("script").args(["-qec", &line, "/dev/null"]).env("TERM", "xterm"))
            .exits(0)
    };
    in_terminal("").prints("\u{1b}[1;33mwarning").prints("ETA");
    let plain = in_terminal("NO_COLOR=1").never_says("\u{1b}[1;").stdout;
    let table = plain
        .lines()
        .skip_while(|line| !line.starts_with("id "))
        .take_while(|line| !line.trim().is_empty());
    assert!(table.map(|line| line.trim_end().chars().count()).max().unwrap() <= 70, "{plain}");
}

#[test]
#[ignore = "needs PERFCTL_ROCROLLER, and rrperf's packages for PERFCTL_PYTHON"]
fn needs_real_rrperf_to_read_our_run_directories_as_its_own() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let rrperf = |args: &[&str]| {
        let mut python = machine.program(crate::support::python());
        Ran::from(
            python
                .arg(crate::support::required_path("PERFCTL_ROCROLLER").join("scripts/rrperf"))
                .args(args),
        )
    };
    for (build, slowdown) in [("old", 1.0), ("new", 1.5)] {
        let script = crate::support::Script::with([crate::support::Rule::slowdown("", slowdown)]);
        machine.build(
            build,
            crate::support::Script { rocroller_version: Some("rocm-7.0".to_owned()), ..script },
        );
        machine.perfctl(&format!("suite sgemm codegen --build-dir {build}")).exits(0);
    }
    let runs = machine.runs();
    rrperf(&["compare", runs[0].to_str().unwrap(), runs[1].to_str().unwrap()])
        .exits(0)
        .prints("-  50.00%")
        .prints("mac_m=128");
}
