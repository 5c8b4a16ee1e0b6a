//! `tune hipblaslt`.

use serde_json::json;

use crate::support::{Fault, Library, Ran, Rule, Sandbox, Script, read_json};

const OVERRIDE: &str = "HIPBLASLT_TUNING_OVERRIDE_FILE";
pub const TUNE: &str =
    "tune hipblaslt app.sh -o tuning.txt --build-dir build --seed 1 --format json";

pub fn machine_with(library: Library, version: &str, script: &str) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build(
        "build",
        Script {
            library: Some(library),
            hipblaslt_version: Some(version.to_owned()),
            ..Script::default()
        },
    );
    machine.write("app.sh", script);
    machine
}

/// Solution 1001 is the fastest but wrong, 1002 gains without a bias, and 1003 with one.
pub fn library() -> Library {
    Library {
        factors: vec![[1.0, 1.0], [0.5, 0.5], [0.8, 1.3], [1.1, 0.9], [2.0, 2.0]],
        wrong: vec![1001],
        ..Library::default()
    }
}

#[test]
fn it_goes_from_a_log_to_a_file_that_applies() {
    let script = "hipblaslt-bench -m 100 --solution_index 1004\n9 hipblaslt-bench -m 200 --bias_vector\nhipblaslt-bench -m 200\nhipblaslt-bench -m 300\nhipblaslt-bench -m 300 --bias_vector";
    for version in ["6.4", "7.1"] {
        let machine = machine_with(library(), version, script);
        machine.write("tuning.txt", "earlier work");
        let ran = Ran::from(machine.command(TUNE).env(OVERRIDE, "tuning.txt")).exits(0);
        let best = ran.list("best");
        let chosen: Vec<_> = best
            .iter()
            .map(|row| {
                (row["fields"]["m"].as_u64().unwrap(), row["fields"]["solution_index"].as_u64())
            })
            .collect();
        assert_eq!(
            chosen,
            [(200, Some(1003)), (200, Some(1003)), (300, None), (300, None), (100, Some(1002))]
        );
        let saved = best.iter().map(|row| {
            row["calls"].as_f64().unwrap()
                * (row["default_ns"].as_f64().unwrap() - row["median_ns"].as_f64().unwrap())
        });
        let all = best
            .iter()
            .map(|row| row["calls"].as_f64().unwrap() * row["default_ns"].as_f64().unwrap());
        assert!(
            (saved.sum::<f64>() / all.sum::<f64>()
                - ran.json()["saving"]["share"].as_f64().unwrap())
            .abs()
                < 1e-9
        );
        ran.prints("solution 1001 gives a wrong answer").logs("tuning.txt.1.bak");
        assert_eq!(machine.read("tuning.txt.1.bak"), "earlier work");

        let (replays, calls): (Vec<_>, Vec<_>) =
            machine.calls().into_iter().partition(|call| call.env.contains_key(OVERRIDE));
        assert_eq!(replays.len(), 3);
        for replay in replays {
            assert_eq!(machine.read(&replay.env[OVERRIDE]), machine.read("tuning.txt"));
        }
        let mut order: Vec<_> = calls[5..].iter().map(|call| call.option("-m").unwrap()).collect();
        order.dedup();
        assert_eq!(order, ["200", "300", "100"]);
        for interface in ["c", "mix", "cpp"] {
            let applied = machine.perfctl(&format!(
                "run matmul m=100 api_method={interface} --build-dir build --quick --format json \
                 --env HIPBLASLT_TUNING_OVERRIDE_FILE=tuning.txt"
            ));
            assert_eq!(applied.list("results")[0]["facts"]["solution_index"], 1002);
        }
        assert_eq!(machine.plan("suite tuning.txt").len(), 2, "an entry's two rows are one GEMM");
    }
}

#[test]
fn an_entry_that_does_not_apply_is_left_out_and_another_builds_file_is_tuned_again() {
    let machine = machine_with(
        Library { ignores_overrides: true, ..library() },
        "7.1",
        "Git Version: 0ld\ntransA,m,a_type,d_type,solution_index\nN,100,f16_r,f16_r,1004\n",
    );
    machine
        .perfctl(TUNE)
        .exits(1)
        .prints("did not use solution 1002")
        .prints("from another build, 0ld");
    assert_eq!(machine.read("tuning.txt"), "Git Version: 1a2b3c4d\n");
    assert!(machine.calls().iter().all(|call| call.option("--solution_index") != Some("1004")));
}

#[test]
fn a_short_budget_leaves_a_valid_file_and_resume_completes_it() {
    let machine = machine_with(library(), "7.1", "hipblaslt-bench -m 100");
    machine.perfctl(&format!("{TUNE} --launch-budget 3")).exits(2).prints("incomplete");
    assert_eq!(machine.read("tuning.txt").lines().count(), 1);
    machine.perfctl("resume").exits(0).prints("1 of 1 GEMM tuned; expected saving 20.0%");
    assert_eq!(machine.read("tuning.txt").matches(",1002,").count(), 2);
}

#[test]
fn an_entry_passes_only_once_it_has_been_replayed() {
    let machine = machine_with(library(), "7.1", "hipblaslt-bench -m 100");
    machine.perfctl(TUNE).exits(0);
    let all = machine.calls().len();
    // With a budget, the last launch replays the entry alone.
    machine
        .perfctl(&format!("{TUNE} --retune --launch-budget {all}"))
        .exits(0)
        .prints("replayed alone");

    let journal = machine.runs()[0].join("journal").read_dir().unwrap().next().unwrap().unwrap();
    let text = machine.read(journal.path());
    machine.write(journal.path(), &text[..=text.trim_end().rfind('\n').unwrap()]);
    std::fs::remove_file(machine.runs()[0].join("conclusion.json")).unwrap();
    machine.perfctl("show previous").exits(2).prints("may not apply");
}

/// The solution that the library runs for a GEMM, given the tuning file.
fn applied(machine: &Sandbox, m: u32) -> serde_json::Value {
    let run = format!("run matmul m={m} --build-dir build --quick --format json");
    let ran = machine.perfctl(&format!("{run} --env {OVERRIDE}=tuning.txt")).exits(0);
    ran.list("results")[0]["facts"]["solution_index"].clone()
}

#[test]
fn tuning_into_a_file_keeps_its_other_entries() {
    for version in ["6.4", "7.1"] {
        let first = "hipblaslt-bench -m 100\nhipblaslt-bench -m 200\nhipblaslt-bench -m 300";
        let machine = machine_with(library(), version, first);
        machine.perfctl(TUNE).exits(0);
        let edited = (machine.read("tuning.txt") + "# my note\n").replace('\n', "\r\n");
        machine.write("tuning.txt", &edited);
        // The default is as good for the pair at 300, so their entry goes.
        let second = "-m 200 --bias_vector\n-m 300\n-m 300 --bias_vector\n-m 400";
        machine.write("app.sh", second.replace("-m", "hipblaslt-bench -m"));
        machine.perfctl(TUNE).exits(0).logs("keeping what it had for 1 other GEMM");
        assert_eq!([100, 400].map(|m| applied(&machine, m)), [1002, 1002]);
        assert_eq!([200, 300].map(|m| applied(&machine, m)), [1003, 1000]);
        assert!(machine.read("tuning.txt").contains("# my note\n"));
        assert_eq!(machine.read("tuning.txt.1.bak"), edited);
    }
}

#[test]
fn a_run_that_fails_or_stops_or_is_resumed_when_finished_leaves_the_file_alone() {
    let machine = machine_with(library(), "7.1", "hipblaslt-bench -m 100");
    machine.perfctl(TUNE).exits(0);
    let edited = machine.read("tuning.txt").replace(",1002,", ",1003,");
    machine.write("tuning.txt", &edited);
    machine.perfctl("resume").exits(0);
    machine.perfctl("resume --retry-failed").exits(0).logs("already complete");
    machine.perfctl(&format!("{TUNE} --launch-budget 2")).exits(2).logs("left as it was");
    let crashing = Script::with([Rule::fault("--algo_method all", Fault::Crash)]);
    machine.build("build", Script { library: Some(library()), ..crashing });
    machine.perfctl(TUNE).exits(1).prints("trying all solutions failed");
    assert_eq!(machine.read("tuning.txt"), edited);
}

#[test]
fn a_decision_stands_whatever_would_be_decided_now() {
    let machine = machine_with(library(), "7.1", "hipblaslt-bench -m 100");
    let decided = machine.perfctl(TUNE).exits(0).list("best");
    let path = machine.runs()[0].join("run.json");
    let mut manifest = read_json(&path);
    manifest["options"]["seed"] = json!(2);
    manifest["goal"]["rule"]["min_change"] = json!(0.5);
    machine.write(&path, manifest.to_string());
    let shown = machine.perfctl("show latest --format json").exits(0).list("best");
    assert_eq!((&shown[0]["outcome"], &shown[0]["id"]), (&json!("override"), &decided[0]["id"]));
}

#[test]
fn no_candidate_is_lost_in_a_long_output() {
    let mut factors = vec![[1.0; 2]; 25_000];
    factors[20_000] = [0.5; 2];
    let library = Library { factors, ..Library::default() };
    let machine = machine_with(library, "7.1", "hipblaslt-bench -m 100");
    assert_eq!(machine.perfctl(TUNE).exits(0).list("best")[0]["fields"]["solution_index"], 21_000);
}

#[test]
fn gemms_are_tuned_cold_and_in_the_given_workspace_unless_the_user_says_otherwise() {
    for (line, options, rotating, workspace) in [
        ("", "--workspace 4M", Some("512"), Some("4194304")),
        ("--rotating 64", "--workspace 0", Some("64"), Some("0")),
        ("", "--workspace 128M --warm", None, None),
        ("", "--workspace 128M -- --rotating 0", None, None),
    ] {
        let machine = machine_with(library(), "7.1", &format!("hipblaslt-bench -m 100 {line}"));
        machine.perfctl(&format!("{TUNE} {options}")).exits(0);
        for call in machine.calls() {
            assert_eq!(
                (call.option("--rotating"), call.option("--workspace")),
                (rotating, workspace)
            );
        }
    }
}

#[test]
fn suite_says_what_ran_from_the_cache_and_can_run_it_cold() {
    let lines = "hipblaslt-bench -m 100\nhipblaslt-bench -m 16384 -n 1 -k 16384";
    let machine = machine_with(library(), "7.1", lines);
    let suite = "suite app.sh --build-dir build --quick";
    machine.perfctl(suite).exits(0).prints("1 GEMM ran from the cache").prints("--cold");
    assert!(machine.calls().iter().all(|call| call.option("--rotating").is_none()));
    machine.perfctl(&format!("{suite} --cold")).exits(0).never_says("from the cache");
    assert_eq!(machine.calls().last().unwrap().option("--rotating"), Some("512"));
}

#[test]
fn efficiency_is_the_defaults_speed_over_the_best() {
    let script =
        "hipblaslt-bench -m 100\nhipblaslt-bench -m 300\nhipblaslt-bench -m 300 --bias_vector";
    let ran = machine_with(library(), "7.1", script).perfctl(TUNE).exits(0);
    let (mut best, mut default) = (0.0, 0.0);
    for row in ran.list("best") {
        let [share, low, high] =
            ["share", "low", "high"].map(|key| row["efficiency"][key].as_f64().unwrap());
        let truth = if row["fields"]["m"] == 100 { 0.8 } else { 1.0 };
        assert!((share - truth).abs() < 1e-3 && low <= share && share <= high, "{row}");
        default += row["default_ns"].as_f64().unwrap();
        best += row["default_ns"].as_f64().unwrap() * truth;
    }
    assert!((ran.json()["efficiency"]["share"].as_f64().unwrap() - best / default).abs() < 1e-3);
}

#[test]
fn groups_and_other_libraries_are_left_out_with_a_warning() {
    let group = "hipblaslt-bench --grouped_gemm -m 64 -m 32 -n 8 -n 8 -k 8 -k 8";
    let machine = machine_with(library(), "7.1", &format!("{group}\nrocblas-bench -f gemm -m 100"));
    let ran = machine.perfctl(&format!("{TUNE} --library rocblas")).exits(0);
    let ran = ran.logs("leaving out 1 grouped GEMM").logs("--library is ignored");
    assert_eq!(
        ran.logs("1 GEMM written for rocBLAS will run on hipBLASLt").column("best", "outcome"),
        ["override"]
    );
    for call in machine.calls() {
        assert_eq!((call.program.as_str(), call.option("-m")), ("hipblaslt-bench", Some("100")));
    }

    let tuned = machine.read("tuning.txt");
    machine.write("app.sh", group);
    machine.perfctl(TUNE).exits(2).logs("no matmul problem to tune");
    assert_eq!(machine.read("tuning.txt"), tuned);
}

#[test]
fn a_file_from_another_build_is_refused_however_it_is_named() {
    let machine = machine_with(library(), "7.1", "hipblaslt-bench -m 100");
    machine.write("own.txt", "Git Version: 1a2b3c4d\n");
    machine.write("other.txt", "Git Version: ffff0000\n");
    let suite = "suite app.sh --build-dir build";
    let assert_refused = |ran: Ran| {
        let ran = ran.exits(2);
        assert!(ran.stderr.contains("other.txt, which is from another build"), "{ran}");
        assert!(machine.runs().is_empty());
    };
    assert_refused(machine.perfctl(&format!("{suite} --env {OVERRIDE}=other.txt")));
    assert_refused(machine.perfctl(&format!("{suite} --against-env {OVERRIDE}=other.txt")));
    assert_refused(Ran::from(machine.command(suite).env(OVERRIDE, "other.txt")));
    machine.write("perfctl.toml", format!("env = ['{OVERRIDE}=other.txt']"));
    assert_refused(machine.perfctl(suite));
    machine.perfctl(&format!("{suite} --env {OVERRIDE}=own.txt")).exits(0);
    // What does not load the library does not mind.
    machine.perfctl("run cpu m=8 n=8 k=8").exits(0);
}

#[test]
fn no_tuner_guesses_what_a_table_leaves_out() {
    let machine = machine_with(library(), "7.1", "");
    let tuners = ["tune hipblaslt -o t.txt", "tune rocblas -o t.csv", "tune config -o configs"];
    let cases = [
        ("w.csv", "m,n,k,layout\n64,32,16,TN", "`dtype` column"),
        ("w.csv", "m,n,k,dtype,transA\n64,32,16,bf16,T", "`layout` column"),
        ("w.csv", "m,n,k,in_dtype,layout\n64,32,16,f8,TN", "`out_dtype` column"),
        ("w.yaml", "- {m: 64, n: 32, k: 16}", "`dtype` column"),
        ("untuned_gemm.csv", "M,N,K\n64,32,16", "`dtype` column"),
    ];
    for (file, table, remedy) in cases {
        machine.write(file, table);
        for tuner in tuners {
            let ran = machine.perfctl(&format!("{tuner} {file}")).exits(2);
            assert!(ran.stderr.contains(file) && ran.stderr.contains(remedy), "{ran}");
        }
        assert_eq!(machine.plan(&format!("suite {file}")).len(), 1);
    }
    machine.write("w.csv", "m,n,k,dtype,layout\n64,32,16,bf16,TN");
    machine.perfctl("tune hipblaslt w.csv -o t.txt --build-dir build").exits(0);
}

/// The values of -m that were launched since there were so many calls.
fn launched_since(machine: &Sandbox, calls: usize) -> Vec<String> {
    let mut sizes = Vec::from_iter(
        machine.calls()[calls..].iter().map(|call| call.option("-m").unwrap().to_owned()),
    );
    sizes.sort();
    sizes.dedup();
    sizes
}

#[test]
fn only_what_the_file_has_not_settled_is_measured() {
    for version in ["6.4", "7.1"] {
        // The default stays for the pair at 300.
        let first = "-m 100\n-m 300\n-m 300 --bias_vector".replace("-m", "hipblaslt-bench -m");
        let machine = machine_with(library(), version, &first);
        let tuned = machine.perfctl(TUNE).exits(0);
        let file = machine.read("tuning.txt");
        let launched = |options: &str| {
            let calls = machine.calls().len();
            let ran = machine.perfctl(&format!("{TUNE} {options}")).exits(0);
            (launched_since(&machine, calls), ran)
        };
        let (sizes, again) = launched("");
        assert!(sizes.is_empty() && machine.read("tuning.txt") == file, "{sizes:?}");
        assert_eq!(again.column("best", "basis"), ["remembered"; 3]);
        assert_eq!(again.column("best", "outcome"), tuned.column("best", "outcome"));

        machine.write("app.sh", format!("{first}\nhipblaslt-bench -m 200"));
        machine.write("tuning.txt", file.replace('\n', "\r\n"));
        assert_eq!(launched("").0, ["200"]);
        assert_eq!([100, 200].map(|m| applied(&machine, m)), [1002, 1002]);
        let without_rows = |line: &&str| !line.contains(",100,");
        machine.write(
            "tuning.txt",
            Vec::from_iter(machine.read("tuning.txt").lines().filter(without_rows)).join("\n"),
        );
        assert_eq!(launched("").0, ["100"]);
        for options in ["--retune", "--warm", "--workspace 1M"] {
            assert_eq!(launched(options).0, ["100", "200", "300"], "{options}");
        }
    }
}

#[test]
fn a_tuning_file_gives_its_gemms_their_calls_back() {
    let machine =
        machine_with(library(), "7.1", "9 hipblaslt-bench -m 100\n4 hipblaslt-bench -m 200");
    machine.perfctl(TUNE).exits(0);
    let again =
        machine.perfctl("tune hipblaslt tuning.txt -o new.txt --build-dir build --format json");
    let calls = Vec::from_iter(again.exits(0).list("best").iter().map(|row| row["calls"].clone()));
    assert_eq!(calls, [9, 4]);
}

#[test]
fn its_csv_has_a_column_for_each_field() {
    let machine = machine_with(library(), "7.1", "hipblaslt-bench -m 100");
    let ran = machine.perfctl(&TUNE.replace("json", "csv")).exits(0);
    let header = ran.stdout.lines().next().unwrap();
    assert!(header.contains(",m,n,k,") && header.contains(",solution_name,"), "{header}");
}

#[test]
fn it_needs_a_file_unless_the_library_reads_none_and_its_help_is_short() {
    let machine = machine_with(library(), "7.1", "hipblaslt-bench -m 100");
    machine.perfctl("tune hipblaslt app.sh --library hipblaslt").exits(2).logs("-o or --tunableop");
    machine
        .perfctl("tune hipblaslt app.sh --library cublaslt -o t.txt")
        .exits(2)
        .logs("only a report");
    let short = machine.perfctl("tune hipblaslt -h").exits(0).stdout;
    let is_option = |line: &&str| line.starts_with("      --") || line.starts_with("  -");
    let options = short.split("Examples:").next().unwrap().lines().filter(is_option).count();
    assert!((15..=20).contains(&options), "{short}");
    machine.perfctl("tune hipblaslt --help").exits(0).never_says("--tensile").never_says("--full");
}
