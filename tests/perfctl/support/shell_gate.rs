//! A gate between two small shell scripts, for tests that need a build to behave in one exact way.

use super::Sandbox;

/// It gates four problems, with `n` from 1 to 4.
pub const SHELL_GATE: &str = "suite sizes.yaml --build-dir new --against old --seed 1";

/// Each body may set `ns`, which is 1000 otherwise, and has the problem's `$n`.
pub fn shell_builds(old: &str, new: &str) -> Sandbox {
    let machine = Sandbox::bare();
    for (build, body) in [("old", old), ("new", new)] {
        let script =
            format!("# {build}\nn=$1; ns=1000\n{body}\necho \"{{\\\"ns\\\": [$ns]$more}}\"");
        machine.script(format!("{build}/client"), &script);
    }
    let problem = "{kind: command, command: '{build_dir}/client {n}', sweep: {n: [1, 2, 3, 4]}}";
    machine.write("sizes.yaml", format!("problems: [{problem}]"));
    machine
}
