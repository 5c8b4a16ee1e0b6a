//! No command loses a user's file, or leaves an older verdict in a report.

use std::os::unix::fs::symlink;

use crate::support::{Ran, Rule, SHELL_GATE as GATE, Sandbox, Script, shell_builds};

const INNER: &str = "problems: [{kind: cpu}]";
const SIZES: &str = "m,n,k\n64,32,16\n";

#[test]
fn an_input_is_never_written_over_however_it_is_named() {
    let machine = Sandbox::bare();
    machine.write("sizes.csv", SIZES);
    machine.write("tables/a.csv", SIZES);
    machine.write("inner.yaml", INNER);
    machine.write("s.yaml", "include: [inner.yaml]");
    machine.write("perfctl.toml", "seed = 1");
    symlink("inner.yaml", machine.path("link.csv")).unwrap();
    for command in [
        "suite s.yaml --format json -o inner.yaml",
        "suite s.yaml --arch gfx942 --dry-run -o link.csv",
        "suite s.yaml --arch gfx942 --write-suite inner.yaml",
        "suite tables --arch gfx942 --write-suite tables/a.csv",
        "run cpu m=8 n=8 k=8 --env TABLE=sizes.csv -o sizes.csv",
        "run cpu m=8 n=8 k=8 --format md -o perfctl.toml",
    ] {
        machine.perfctl(command).exits(2).logs("is an input");
    }
    let mut piped = machine.command("suite - --arch gfx942 --dry-run -o sizes.csv");
    let sizes = std::fs::File::open(machine.path("sizes.csv")).unwrap();
    Ran::from(piped.stdin(sizes)).exits(2).logs("is an input");
    assert_eq!(machine.read("sizes.csv"), SIZES);
    assert_eq!(machine.read("inner.yaml"), INNER);
    assert!(!machine.path("perfctl-runs").exists());
}

#[test]
fn a_report_that_a_suite_includes_is_an_input_too() {
    let machine = Sandbox::bare();
    let report = "m,n,k,run_outcome,run_summary\n64,32,16,pass,PASS\n";
    machine.write("r.csv", report);
    machine.write("s.yaml", "include: [r.csv]");
    machine.perfctl("suite s.yaml --arch gfx942 --dry-run -o r.csv").exits(2).logs("is an input");
    assert_eq!(machine.read("r.csv"), report);
    assert!(!machine.path("r.csv.1.bak").exists());
}

#[test]
fn a_run_is_never_written_over_and_takes_a_report_beside_its_files() {
    let machine = shell_builds("", "");
    machine.perfctl(GATE).exits(0);
    symlink(&machine.runs()[0], machine.path("run")).unwrap();
    for command in ["show latest -o run/run.json", "resume latest -o run/conclusion.json"] {
        machine.perfctl(command).exits(2);
    }
    machine.perfctl("runs -o run/timestamp.txt").exits(2);
    machine.perfctl("doctor --bundle run/run.json").exits(2).logs("part of the run");
    machine.perfctl("show latest -o run/report.html").exits(0);
    machine.perfctl("show latest -o run/report.html").exits(0);
}

#[test]
fn what_a_person_wrote_has_a_backup_and_a_report_has_none() {
    let machine = shell_builds("", "");
    machine.write("notes.md", "mine");
    machine.write("out.yaml", "# mine");
    machine.perfctl("suite sizes.yaml --write-suite out.yaml").exits(0);
    assert_eq!(machine.read("out.yaml.1.bak"), "# mine");
    machine.perfctl(&format!("{GATE} --against nowhere -o notes.md")).exits(2);
    assert_eq!(machine.read("notes.md"), "mine");
    for _ in 0..2 {
        machine.perfctl(&format!("{GATE} -o notes.md -o r.csv -o r.txt")).exits(0);
    }
    assert_eq!(machine.read("notes.md.1.bak"), "mine");
    for copy in ["notes.md.2.bak", "r.csv.1.bak", "r.txt.1.bak"] {
        assert!(!machine.path(copy).exists(), "{copy}");
    }
    machine.perfctl("show latest --format md -o /dev/stdout").exits(0).prints("### PASS");
}

#[test]
fn no_refusal_leaves_an_earlier_pass_in_any_format() {
    let machine = shell_builds("", "");
    let names = ["r.md", "r.json", "r.csv", "r.xml", "r.html", "r.txt"];
    let outputs = format!("-o {}", names.join(" -o "));
    machine.perfctl(GATE).exits(0);
    let refuse = |command: &str, project: &str| {
        machine.write("perfctl.toml", "");
        machine.perfctl(&format!("show latest {outputs}")).exits(0);
        machine.write("perfctl.toml", project);
        machine.perfctl(&format!("{command} {outputs}")).exits(2);
        for name in names {
            let text = machine.read(name);
            assert!(text.contains("UNDECIDED") && !text.contains("PASS"), "{command}: {text}");
        }
    };
    refuse(&format!("{GATE} --time-budget 3x"), "");
    refuse(&format!("{GATE} --no-such-flag"), "");
    refuse(GATE, "not toml [");
    refuse("show nowhere", "");
}

#[test]
fn a_stopped_gate_leaves_a_report_that_resume_finishes() {
    for signal in [libc::SIGTERM, libc::SIGKILL] {
        let machine = Sandbox::with_gpus(&["gfx942"]);
        machine.build("slow", Script::with([Rule::sleep("", 100)]));
        let mut gate = machine.command("run matmul --build-dir slow --against build -o r.md");
        let ran = machine.started(&mut gate, 2).signal(signal);
        assert!(machine.read("r.md").starts_with("### UNDECIDED"));
        if signal == libc::SIGTERM {
            assert!(ran.exits(143).stdout.contains("UNDECIDED"));
            assert!(machine.read("r.md").contains("SIGTERM"));
        }
        machine.perfctl("resume").exits(0);
        assert!(machine.read("r.md").starts_with("### PASS"));
    }
}

#[test]
fn resume_leaves_a_later_runs_report_unless_asked() {
    let machine = shell_builds("", "");
    machine.perfctl(&format!("{GATE} --label first -o r.md")).exits(0);
    machine.script("new/client", "echo '{\"ns\": [2000]}'");
    machine.perfctl(&format!("{GATE} -o r.md")).exits(3);
    machine.perfctl("resume first").exits(0).prints("-o r.md");
    assert!(machine.read("r.md").starts_with("### FAIL"));
    machine.perfctl("resume first -o r.md").exits(0);
    assert!(machine.read("r.md").starts_with("### PASS"));
}

#[test]
fn no_setting_in_a_file_deletes_a_run() {
    let machine = Sandbox::bare();
    machine.perfctl("run cpu m=8 n=8 k=8 --quick").exits(0);
    for project in ["prune = true\nkeep = 0\nyes = true", "[runs]\nyes = true", "keep = 0"] {
        machine.write("perfctl.toml", project);
        machine.perfctl("runs").exits(2).logs("a file cannot set it");
    }
    assert_eq!(machine.runs().len(), 1);
}
