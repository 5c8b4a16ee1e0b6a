//! What every format says, and that it stays readable however many problems there are.

pub mod browser;
mod snapshots;

use crate::support::{Fault, Ran, Rule, SHELL_GATE, Sandbox, Script, shell_builds};

const HOSTILE: &str = "=1+1 <script>alert(1)</script> | [x](http://y) @team `z` &amp; \u{1b}[31m";

#[test]
fn names_and_messages_stay_text() {
    let machine = Sandbox::bare();
    let suite = serde_json::json!({"problems": [{"kind": "command", "command": ["sh", "-c", "echo \"$0\" >&2; exit 1", HOSTILE], "fields": {"name": HOSTILE}}]});
    machine.write("suite.yaml", suite.to_string());
    let ran =
        machine.perfctl("suite suite.yaml -o r.html -o r.md -o r.xml -o r.csv -o r.json").exits(1);
    assert!(!ran.stdout.contains('\u{1b}'));
    let [html, markdown, junit, csv] =
        ["html", "md", "xml", "csv"].map(|ending| machine.read(format!("r.{ending}")));
    assert!(html.matches("<script").count() == 2 && html.contains("alert(1)"));
    assert!(
        markdown.contains(r"\<script\>alert(1)\</script\> \| \[x\]")
            && !markdown.contains("@team")
            && !markdown.contains("http://")
    );
    assert!(
        junit.contains("<failure") && junit.contains("&lt;script&gt;") && !junit.contains('\u{1b}')
    );
    assert!(csv.contains(",'=1+1") && !csv.contains(",=1+1"));
}

/// Two saved outputs, `base.txt` and `new.txt`, in which the problems of these sizes get slower.
fn saved_outputs(problems: u32, is_slower: impl Fn(u32) -> bool) -> Sandbox {
    let machine = Sandbox::bare();
    for (file, factor) in [("base.txt", 1), ("new.txt", 3)] {
        let row = |m: u32| {
            format!(
                "[0]:transA,m,n,k,us\nN,{m},8,8,{}\n",
                if is_slower(m) { m * factor } else { m }
            )
        };
        machine.write(file, (1..=problems).map(row).collect::<String>());
    }
    machine
}

const GATE: &str = "suite gate.yaml --build-dir new --against old --seed 1";

/// Twelve problems. Those with n=16 and beta=1 are slower in `new`.
fn gate_machine(noise: f64) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.write(
        "gate.yaml",
        "problems: [{kind: matmul, fields: {precision: bf16_r, k: 4096},
                     sweep: {m: [1024, 2048, 4096], n: [16, 512], beta: [0, 1]}}]",
    );
    machine.build("old", Script { noise, ..Script::default() });
    let plan = machine.plan("suite gate.yaml --build-dir old");
    let mut rules = Vec::new();
    for problem in
        plan.iter().filter(|job| job["fields"]["n"] == 16 && job["fields"]["beta"] == 1.0)
    {
        let argv: Vec<String> = serde_json::from_value(problem["argv"].clone()).unwrap();
        let [from, to] =
            ["-m", "--beta"].map(|name| argv.iter().position(|word| word == name).unwrap());
        let factor = 1.1 + rules.len() as f64 / 10.0;
        rules.push(Rule::slowdown(&argv[from.min(to)..from.max(to) + 2].join(" "), factor));
    }
    machine.build("new", Script { noise, ..Script::with(rules) });
    machine
}

/// Three GEMMs of an application. The last takes the most time, and is the nearest to its roofline.
fn workload_machine() -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build("build", Script::with([Rule::slowdown("-m 8192 ", 0.0125)]));
    machine.write(
        "app.yaml",
        "problems:
          - {kind: matmul, calls: 100, fields: {m: 64, n: 64, k: 64}}
          - {kind: matmul, calls: 50, fields: {m: 16384, n: 4, k: 8192}}
          - {kind: matmul, calls: 5, fields: {m: 8192, n: 8192, k: 8192}}",
    );
    machine
}

fn at_80_columns(machine: &Sandbox, args: &str) -> Ran {
    Ran::from(machine.command(args).env("COLUMNS", "80"))
}

#[test]
fn a_comment_opens_with_the_worst_and_folds_the_rest() {
    let machine = saved_outputs(1000, |m| m > 900);
    machine.perfctl("compare base.txt new.txt -o comment.md").exits(3);
    let markdown = machine.read("comment.md");
    let (opening, folded) = markdown.split_once("<details>").unwrap();
    assert!(opening.len() < 3000 && opening.starts_with("### FAIL: 100 slower"), "{opening}");
    assert!(opening.contains("Slower: all 100 with") && opening.contains("The worst (10 of 100)"));
    assert_eq!(opening.matches("| slower |").count(), 10);
    assert_eq!(opening.lines().filter(|line| line.starts_with('|')).count(), 12);
    let rows = folded.lines().filter(|line| line.starts_with('|')).count() - 2;
    assert!(folded.contains(&format!("and {} more rows", 990 - rows)) && markdown.len() < 35_000);
}

#[test]
fn the_last_screen_has_the_verdict_and_the_worst_rows() {
    let machine = saved_outputs(200, |m| m == 77);
    let ran = at_80_columns(&machine, "compare base.txt new.txt").exits(3);
    let lines: Vec<&str> = ran.stdout.lines().collect();
    assert!(lines.len() < 225 && lines.iter().all(|line| line.chars().count() <= 80), "{ran}");
    let screen = lines[lines.len() - 23..].join("\n");
    assert!(
        screen.contains(" 77x8x8 ") && lines[lines.len() - 1].starts_with("FAIL: 1 slower"),
        "{screen}"
    );
    assert_eq!(lines.iter().filter(|line| line.contains("x8x8 ")).count(), 200);
}

#[test]
fn a_files_ending_decides_its_format_and_format_is_then_for_the_screen() {
    let machine = saved_outputs(2, |_| false);
    let ran = machine.perfctl("show new.txt -o j.xml --format json").exits(0);
    assert!(machine.read("j.xml").starts_with("<?xml") && ran.list("results").len() == 2);
    machine.perfctl("show new.txt -o j.txt --format json").exits(0).prints("PASS: 2 ok");
    assert!(machine.read("j.txt").starts_with('{'));
}

#[test]
fn tables_of_other_commands_fit_80_columns() {
    let machine = workload_machine();
    machine.perfctl("suite app.yaml --build-dir build").exits(0);
    machine.perfctl("suite app.yaml --build-dir build").exits(0);
    for args in [
        "suite --list",
        "suite rocroller/all --list",
        "compare previous latest",
        "history perfctl-runs",
    ] {
        let ran = at_80_columns(&machine, args).exits(0);
        // A line with a command stays whole.
        let mut lines = ran.stdout.lines().filter(|line| !line.contains("perfctl "));
        assert!(lines.all(|line| line.chars().count() <= 80), "{args}:{ran}");
    }
}

#[test]
fn a_label_keeps_what_told_it_from_problems_that_were_left_out() {
    let machine = gate_machine(0.0);
    machine.perfctl(GATE).exits(3);
    let label = "1024x16x4096 beta=1";
    machine.perfctl("show latest --filter verdict=slower").exits(3).prints(label);
    machine.perfctl("show latest --timings --filter beta=1").prints(label);
    machine.perfctl(&format!("{GATE} --filter beta=1")).exits(3).prints(label);
    machine.perfctl("show latest").exits(3).prints(label);
}

#[test]
fn labels_differ_however_many_fields_it_takes() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let sweep = "alpha: [2, 3], beta: [2, 3], lda: [512, 1024], ldb: [512, 1024], rotating: [1, 2]";
    machine.write("many.yaml", format!("problems: [{{kind: matmul, sweep: {{{sweep}}}}}]"));
    let ran = machine.perfctl("suite many.yaml --list --format csv").exits(0);
    let labels = ran.stdout.lines().skip(1).map(|line| line.split(',').nth(1).unwrap());
    assert_eq!(labels.collect::<std::collections::HashSet<_>>().len(), 32, "{ran}");
}

#[test]
fn the_change_is_the_ratio_of_the_times_beside_it() {
    let machine = gate_machine(0.1);
    machine.perfctl(&format!("{GATE} --launches 6 --filter m=1024"));
    machine.perfctl("suite gate.yaml --build-dir old --filter m=1024").exits(0);
    machine.perfctl("suite gate.yaml --build-dir new --filter m=1024").exits(0);
    let gate = machine.runs()[0].display().to_string();
    for args in [format!("show {gate}"), "compare previous latest".to_owned()] {
        let rows = machine.perfctl(&format!("{args} --format json")).list("comparisons");
        assert_eq!(rows.len(), 4);
        for row in rows {
            let [base, new, change] =
                ["base_mean_ns", "new_mean_ns", "change"].map(|key| row[key].as_f64().unwrap());
            assert!((new / base - 1.0 - change).abs() < 1e-9, "{args}: {row}");
        }
    }
}

#[test]
fn every_format_names_the_gpu_the_builds_and_the_command() {
    let machine = gate_machine(0.0);
    std::fs::rename(machine.path("old"), machine.path("release-7")).unwrap();
    machine.perfctl("suite gate.yaml --build-dir new --against release-7 --filter m=1024").exits(3);
    for format in ["table", "json", "csv", "md", "junit", "html"] {
        let ran = machine.perfctl(&format!("show latest --format {format}")).exits(3);
        let ran =
            ran.prints("AMD Instinct MI300X").prints("perfctl suite gate.yaml --build-dir new");
        // Apart from the commands, which name it too.
        assert!(ran.stdout.replace("--against release-7", "").contains("release-7"), "{ran}");
    }
}

#[test]
fn a_workload_is_ranked_by_the_time_to_win_back() {
    let machine = workload_machine();
    let ran = machine.perfctl("suite app.yaml --build-dir build --format json").exits(0);
    assert_eq!(ran.column("results", "bound"), ["launch", "memory", "compute"]);
    let [_, decode, square] = &ran.list("results")[..] else { panic!("{ran}") };
    let number = |row: &serde_json::Value, key: &str| row[key].as_f64().unwrap();
    let bytes = 2.0 * (16384.0 * 8192.0 + 8192.0 * 4.0 + 16384.0 * 4.0);
    let gb_per_s = bytes / number(decode, "median_ns");
    assert!((number(decode, "gb_per_s") / gb_per_s - 1.0).abs() < 1e-9);
    assert!((number(decode, "roofline") - gb_per_s / 5300.0).abs() < 1e-9);
    assert!(5.0 * number(square, "median_ns") > 50.0 * number(decode, "median_ns"));
    assert!(number(square, "recoverable_ns") < number(decode, "recoverable_ns"));
    let table = machine.perfctl("show latest").stdout;
    assert!(table.find("16384x4x8192").unwrap() < table.find("8192x8192x8192").unwrap());
}

#[test]
fn a_command_can_be_pasted_and_junit_is_valid_whatever_a_client_prints() {
    let machine = workload_machine();
    machine.build("ws@2", Script::with([Rule::fault("-m 64 ", Fault::Crash)]));
    let ran = machine.perfctl("suite app.yaml --build-dir ws@2 --format md").exits(1);
    ran.prints("`perfctl suite app.yaml --build-dir ws@2 --format md --filter ")
        .never_says("@\u{200b}");
    let command = ["sh", "-c", "printf 'error \\357\\277\\277 here' >&2; exit 1"];
    let suite = serde_json::json!({"problems": [{"kind": "command", "command": command}]});
    machine.write("noisy.yaml", suite.to_string());
    machine.perfctl("suite noisy.yaml -o junit.xml").exits(1);
    let junit = machine.read("junit.xml");
    assert!(junit.contains("here") && !junit.contains('\u{ffff}'));
}

#[test]
fn a_gate_names_the_device_that_a_users_program_reports() {
    let device = r#"more=', "device": "NVIDIA H200"'"#;
    shell_builds(device, device).perfctl(SHELL_GATE).exits(0).prints("GPU: NVIDIA H200");
}
