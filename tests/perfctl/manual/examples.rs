//! Runs each page's shell examples in order, as one script.

use std::process::Command;

use super::{Page, machines};
use crate::support::Ran;

/// These need the real library. The other pages run on stand-ins.
const ON_NULL_GPU: [&str; 3] = ["README", "clients", "scanning"];

/// A part of a command that cannot run here, and what it lacks. Only its options are checked.
const NOT_RUN: &[(&str, &str)] = &[
    ("cargo ", "`.ci/run` runs these"),
    ("python ", "PyTorch for ROCm"),
    ("--tunableop", "the files that PyTorch for ROCm writes"),
    ("rocm/pytorch", "that image"),
    ("rocm/dev-ubuntu", "that image"),
    ("--slurm", "that cluster"),
    ("perfctl bisect", "the library's repository"),
    ("perfctl profile", "a profiler, or Tensile and its compiler"),
    ("perfctl tune run", "Tensile and its compiler"),
    ("perfctl tune prove", "Tensile and its compiler"),
    ("merged/", "the output of `tune prove`"),
];

/// A part of a command that would take minutes, and the options that narrow it. The first match counts.
const NARROWED: &[(&str, &str)] = &[
    ("--list", ""),
    ("--dry-run", ""),
    ("suite all", "--filter 'm=10240 and n=16 and a_type=f16_r'"),
    ("scan config.json", "--tokens 1,2,16 --filter 'm=512 and k=512'"),
    (
        "perfctl scan",
        "--filter 'm=2048 and n=2048 and k=1024 and d_type=f16_r and transA=T and transB=N'",
    ),
    ("suite config.json", "--filter 'k<=512 and m<=512'"),
    ("tune hipblaslt config.json", "--tokens 2..4 --filter 'm=512 and (k=128 or k=1024)'"),
    ("tune search", "--budget 4"),
];

/// A gate that finds a slowdown has worked too.
const PRELUDE: &str = r#"set -e
perfctl() { echo "+ perfctl $*" >&2; "$PERFCTL" "$@" >&2 || [ $? = 3 ]; }
check_options() { perfctl "$@" --help; }
"#;

fn commands(page: &Page) -> Vec<String> {
    let text = page.blocks("sh").concat().replace("\\\n", " ");
    let lines = text.lines().map(|line| line.split("# ").next().unwrap().trim());
    lines.filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

fn script(page: &Page) -> String {
    let mut script = PRELUDE.to_owned();
    for command in commands(page) {
        if !NOT_RUN.iter().any(|(part, _)| command.contains(part)) {
            let narrowed = NARROWED.iter().find(|(part, _)| command.contains(part));
            script += &format!("{command} {}\n", narrowed.map_or("", |(_, options)| options));
        } else if command.contains("perfctl ") {
            // `set -e` overlooks a failure before `&&`.
            script +=
                &format!("{}\n", command.replace("perfctl ", "check_options ").replace("&&", ";"));
        }
    }
    script
}

/// What the command that failed said, if one did.
fn failure(page: &Page, mut shell: Command) -> Option<String> {
    let ran = Ran::from(shell.args(["-c", &script(page)]));
    let last = ran.stderr.rsplit("+ perfctl").next().unwrap_or_default();
    (ran.code != Some(0)).then(|| format!("{} fails at: perfctl{last}", page.name()))
}

#[test]
fn the_commands_run_on_stand_ins() {
    let mut failures = Vec::new();
    for page in Page::all().iter().filter(|page| !ON_NULL_GPU.contains(&page.name())) {
        if !commands(page).is_empty() {
            let machine = machines::with_stand_ins(page.name());
            failures.extend(failure(page, machines::shell(&machine)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_follow_the_walk_throughs() {
    let mut failures = Vec::new();
    for page in Page::all().iter().filter(|page| ON_NULL_GPU.contains(&page.name())) {
        let gpu = machines::with_real_library();
        failures.extend(failure(page, machines::shell_on(&gpu)));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn the_suites_tables_policies_and_project_files_are_read() {
    let mut read = 0;
    for page in Page::all() {
        let suites = page.blocks("yaml").into_iter().filter(|text| text.contains("problems:"));
        for text in suites.chain(page.blocks("csv")) {
            let machine = crate::support::Sandbox::bare();
            machine.write("input", text);
            assert!(!machine.plan("suite input --arch gfx942").is_empty(), "{text}");
            read += 1;
        }
        for text in page.blocks("toml") {
            let machine = crate::support::Sandbox::with_gpus(&["gfx942"]);
            let is_policy = text.contains("[[rule]]");
            machine.write(if is_policy { "policy.toml" } else { "perfctl.toml" }, text);
            let policy = if is_policy { "--policy policy.toml" } else { "" };
            machine.plan(&format!("run matmul --build-dir build --against build {policy}"));
            read += 1;
        }
    }
    assert!(read > 0);
}

#[test]
fn every_exception_is_still_needed() {
    let commands = Vec::from_iter(Page::all().iter().flat_map(commands));
    for (part, _) in NOT_RUN {
        assert!(commands.iter().any(|command| command.contains(part)), "no example has `{part}`");
    }
}
