//! What fits a gate to a team: policies, shards and reruns.

use crate::support::{SHELL_GATE as GATE, Sandbox, shell_builds};

const SLOW_2: &str = "[ $n = 2 ] && ns=1050";

fn write_policy(machine: &Sandbox, rules: &[&str]) {
    let rules = rules.iter().map(|rule| format!("[[rule]]\nreason = 'Agreed'\n{rule}\n"));
    machine.write("policy.toml", rules.collect::<String>());
}

#[test]
fn a_stored_gate_is_judged_again_under_each_policy() {
    let machine = shell_builds("", SLOW_2);
    machine.perfctl(GATE).exits(3);
    let cases = [
        ("match = 'n=2'\nallow = '8%'", 0, "applied"),
        ("match = 'n=2'\nallow = '4%'", 3, "accepted 0"),
        ("match = 'command'\nfloor = '0.1us'", 0, "applied"),
        ("match = 'n=2'\nallow = '8%'\nuntil = 2020-01-01", 3, "expired"),
        ("match = 'n=9'\nallow = '8%'", 3, "matched nothing"),
    ];
    for (rule, exit, text) in cases {
        write_policy(&machine, &[rule]);
        machine.perfctl("show latest --policy policy.toml").exits(exit).prints(text);
    }
    let faults =
        [("match = 'n=2'\nallow = 0.08", "policy.toml:1"), ("match = 'nn=2'\nallow = '8%'", "nn")];
    for (rule, text) in faults {
        write_policy(&machine, &[rule]);
        machine.perfctl("show latest --policy policy.toml").exits(2).logs(text);
    }
    machine.perfctl("show latest").exits(3);
}

#[test]
fn problems_under_a_rule_stay_out_of_the_whole() {
    let machine = shell_builds("", "[ $n != 1 ] && ns=1050");
    write_policy(&machine, &["match = 'n>1'\nallow = '8%'"]);
    let ran = machine.perfctl(&format!("{GATE} --policy policy.toml --format json")).exits(0);
    assert_eq!(ran.json()["overall"]["verdict"], "same");
    std::fs::remove_file(machine.path("policy.toml")).unwrap();
    machine.perfctl("show latest").exits(0).prints("3 accepted");
}

#[test]
fn a_floor_takes_only_short_problems_out_of_the_whole() {
    let machine = shell_builds("[ $n != 1 ] && ns=1000000", "[ $n != 1 ] && ns=1050000");
    write_policy(&machine, &["match = 'command'\nfloor = '0.5us'"]);
    let gate = format!("{GATE} --policy policy.toml");
    machine.perfctl(&gate).exits(3).prints("leaves 1 result out");
    let overall = machine.perfctl("show latest --format json").json()["overall"]["change"].as_f64();
    assert!((overall.unwrap() - 0.05).abs() < 1e-9);
}

#[test]
fn a_wrong_answer_needs_a_rule_of_its_own() {
    let machine =
        shell_builds("", r#"[ $n = 2 ] && more=', "correct": false'; [ $n = 3 ] && exit 1"#);
    let (gate, broad) = (format!("{GATE} --policy policy.toml"), "match = 'n>1'\nexpect = 'fail'");
    write_policy(&machine, &[broad]);
    machine.perfctl(&gate).exits(1).prints("1 failed");
    machine.perfctl(&format!("{gate} --filter n<3")).exits(1);
    write_policy(&machine, &["match = 'n>=2'\nexpect = 'fail'"]);
    machine.perfctl(&format!("{gate} --filter n<3")).exits(1);
    write_policy(&machine, &[broad, "match = 'n=2'\nexpect = 'fail'"]);
    machine.perfctl(&gate).exits(0).prints("2 accepted");
}

#[test]
fn shards_split_a_plan_and_a_missing_one_leaves_it_undecided() {
    let machine = shell_builds("", "");
    let mut ids = Vec::new();
    for shard in ["1/2", "2/2"] {
        let ran = machine.perfctl(&format!("{GATE} --shard {shard} --format json")).exits(0);
        assert_eq!(ran.list("comparisons").len(), 2);
        ids.extend(ran.column("comparisons", "id"));
    }
    ids.sort();
    ids.dedup();
    assert_eq!(ids.len(), 4);
    machine.perfctl("show previous latest").exits(0).prints("PASS: 4 same");
    machine.perfctl("show latest").exits(2).prints("missing: 1/2");
    machine.perfctl("show previous latest latest").exits(0).prints("PASS: 4 same");
    machine.script("new/client", "echo '{\"ns\": [1000]}'");
    machine.perfctl(&format!("{GATE} --shard 1/2")).exits(0);
    machine.perfctl("show previous latest").exits(2).prints("ran other builds");
    machine.perfctl(&format!("{GATE} --shard 1/2")).exits(0);
    machine.perfctl("show previous latest").exits(2).logs("second run of shard 1");
    machine.perfctl(&format!("{GATE} --shard 3/2")).exits(2);
}

#[test]
fn a_failed_gate_names_its_pattern_and_reruns_just_the_slower_problems() {
    let machine = shell_builds("", "[ $n -ge 8 ] && ns=1200");
    machine.write("sizes.yaml", machine.read("sizes.yaml").replace("[1, 2, 3, 4]", "1..10"));
    let report = machine.perfctl(&format!("{GATE} --format json")).exits(3).json();
    assert_eq!(
        report["patterns"],
        serde_json::json!([{"condition": "n>=8", "slower": 3, "of": 3}])
    );
    let rerun = report["rerun"].as_str().unwrap().strip_prefix("perfctl ").unwrap();
    assert_eq!(machine.perfctl(rerun).exits(3).list("comparisons").len(), 3);
    for args in [format!("{GATE} --results-of previous"), "show previous".to_owned()] {
        let ran = machine.perfctl(&format!("{args} --filter verdict=slower --format json"));
        assert_eq!(ran.exits(3).column("comparisons", "verdict"), ["slower"; 3]);
    }
}

#[test]
fn changed_only_calls_untimed_problems_unchanged() {
    let kernel = r#"more=', "kernel": "usual"'"#;
    let new = format!(r#"{kernel}; [ $n = 9 ] && ns=1200 more=', "kernel": "other"'"#);
    let machine = shell_builds(kernel, &new);
    machine.write("sizes.yaml", machine.read("sizes.yaml").replace("[1, 2, 3, 4]", "1..10"));
    let ran = machine.perfctl(&format!("{GATE} --changed-only")).exits(3);
    ran.prints("1 slower, 9 unchanged").prints("usual → other");
    machine.perfctl("show latest").exits(3).prints("9 unchanged");
}

#[test]
fn shards_are_judged_by_content_even_within_one_checkout() {
    let machine = shell_builds("", "");
    for args in
        ["init -q", "-c user.name=t -c user.email=t@example.com commit -q --allow-empty -m x"]
    {
        assert!(machine.program("git").args(args.split(' ')).status().unwrap().success());
    }
    for (file, text) in [("a.txt", "1"), ("elsewhere/a.txt", "1"), ("b.txt", "2")] {
        machine.write(file, text);
    }
    let shard = |number: u32, options: &str| {
        let gate = format!("suite sizes.yaml --shard {number}/2 {options} --format json");
        let report = machine.perfctl(&gate).exits(0).json();
        assert!(!report["context"]["baseline"].as_str().unwrap().contains("commit"));
        report["run_dir"].as_str().unwrap().to_owned()
    };
    let sides = "--build-dir new --against old";
    let file = "--env HIPBLASLT_TUNING_OVERRIDE_FILE";
    let first = shard(1, &format!("{sides} {file}=a.txt"));
    for (options, code) in [
        (format!("{sides} {file}=elsewhere/a.txt"), 0),
        (format!("{sides} {file}=b.txt"), 2),
        (format!("{sides} {file}=a.txt --env MODE=1"), 2),
        (format!("--build-dir old --against new {file}=a.txt"), 2),
    ] {
        let ran = machine.perfctl(&format!("show {first} {}", shard(2, &options))).exits(code);
        assert_eq!(ran.stdout.contains("ran other builds"), code == 2, "{options}: {ran}");
    }
}

#[test]
fn the_rule_that_a_gate_prints_accepts_that_slowdown_and_not_the_next() {
    let machine = shell_builds("", SLOW_2);
    let rule =
        machine.perfctl(&format!("{GATE} --format json")).exits(3).json()["accept_rule"].take();
    machine.write("policy.toml", rule.as_str().unwrap());
    machine.perfctl("show latest").prints("    allow = \"5%\"\n    baseline = ");
    machine.perfctl("show latest --policy policy.toml").exits(0).prints("1 accepted");
    // As CI would fetch it again, to another place.
    machine.script("copy/client", "");
    machine.write("copy/client", machine.read("old/client"));
    let gate =
        |sides: &str| machine.perfctl(&format!("suite sizes.yaml --policy policy.toml {sides}"));
    gate("--build-dir new --against copy").exits(0).never_says("every later gate");

    machine.script("next/client", &machine.read("new/client").replace("1050", "1100"));
    gate("--build-dir next --against new").exits(3).prints("is for another baseline");
    write_policy(&machine, &["match = 'n=2'\nallow = '8%'"]);
    gate("--build-dir next --against new").exits(0).prints("every later gate");
    for baseline in ["12345678", "'main'", "'1a2b'"] {
        write_policy(&machine, &[&format!("match = 'n=2'\nallow = '8%'\nbaseline = {baseline}")]);
        gate("--build-dir next --against new").exits(2).logs("policy.toml:1");
    }
}

#[test]
fn a_suite_that_is_slower_only_as_a_whole_has_that_figure_alone_and_a_rule() {
    // Each problem's launches differ too much for a verdict of its own.
    let machine =
        shell_builds("", "echo >>$HOME/count$n; ns=$((990 + $(wc -l <$HOME/count$n) % 3 * 25))");
    machine.write("sizes.yaml", machine.read("sizes.yaml").replace("[1, 2, 3, 4]", "1..20"));
    let ran = machine.perfctl(&format!("{GATE} --launches 3 -o r.json")).exits(3);
    ran.prints("1.5% slower as a whole").never_says("geometric mean");
    let report: serde_json::Value = serde_json::from_str(&machine.read("r.json")).unwrap();
    machine.write("policy.toml", report["accept_rule"].as_str().unwrap());
    machine.perfctl("show latest --policy policy.toml").exits(0);
}

#[test]
fn merged_shards_read_like_one_gate() {
    let kernel = r#"more=', "kernel": "usual"'"#;
    let machine = shell_builds(
        kernel,
        &format!(r#"{kernel}; [ $n -le 2 ] && ns=1200 more=', "kernel": "other"'"#),
    );
    machine.write("sizes.yaml", machine.read("sizes.yaml").replace("[1, 2, 3, 4]", "1..8"));
    let gate = format!("{GATE} --changed-only");
    let whole = machine.perfctl(&format!("{gate} -o r.json")).exits(3);
    let expected: serde_json::Value = serde_json::from_str(&machine.read("r.json")).unwrap();
    for shard in ["--shard 1/2", "--shard=2/2"] {
        machine.perfctl(&format!("{gate} -o r.json {shard}"));
    }
    let merged = machine.perfctl("show previous latest --format json").exits(3).json();
    for key in ["summary", "warnings", "notes", "context", "baseline_id"] {
        assert_eq!(merged[key], expected[key], "{key}: {whole}");
    }
    let rerun = merged["rerun"].as_str().unwrap().strip_prefix("perfctl ").unwrap();
    machine.write("policy.toml", merged["accept_rule"].as_str().unwrap());
    machine.perfctl("show previous latest --policy policy.toml").exits(0);
    machine.perfctl(rerun).exits(3).prints("FAIL: 2 slower;");
}

#[test]
fn a_filter_takes_kernels_unless_the_problems_have_a_field_of_that_name() {
    let named = r#"more=", \"kernel\": \"Cijk_MT${n}x16x64_GSU$n\"""#;
    let machine = shell_builds(named, &format!("{named}; {SLOW_2}"));
    machine.perfctl(GATE).exits(3).prints("same solution, code not compared");
    let kernels = |args: &str| {
        machine.perfctl(&format!("{args} --format json")).column("comparisons", "kernel")
    };
    assert_eq!(kernels("show latest --filter kernel=MT1x16"), ["MT1x16x64"]);
    machine.perfctl("show latest --timings --format csv").prints(",MT4x16x64 GSU4,");
    machine.perfctl("show latest --filter kernel=MT9x9").exits(2).logs("no problem ran the kernel");
    write_policy(&machine, &["match = 'kernel=GSU2'\nallow = '8%'"]);
    machine.perfctl("show latest --policy policy.toml").exits(0);
    assert_eq!(kernels(&format!("{GATE} --filter kernel.GSU>3")), ["MT4x16x64 GSU4"]);

    let own = machine.read("sizes.yaml").replace("n: [1, 2, 3, 4]", "n: [1], kernel: [a, b]");
    machine.write("sizes.yaml", own.replace("{n}", "{n} {kernel}"));
    assert_eq!(kernels(&format!("{GATE} --rundir other --filter kernel=b")).len(), 1);
    assert_eq!(kernels("show latest --rundir other --filter kernel=b").len(), 1);
}
