//! `tune rocblas`.

use crate::support::{Fault, Library, Ran, Rule, Sandbox, Script};

const OVERRIDE: &str = "ROCBLAS_TENSILE_GEMM_OVERRIDE_PATH";
const TUNE: &str = "tune rocblas app.sh -o override.csv --build-dir rb --seed 1 --format json";
const GEMM: &str = "rocblas-bench -f gemm_ex -r f16_r --compute_type f32_r -n 8 -k 16 -m";
const OTHER_ROW: &str = "N,N,999,8,1,16,1,0,999,16,999,f16_r,f16_r,f32_r,5";

/// Solution -1002, which is 992 in a file, is the fastest, and -1001 comes next.
fn library() -> Library {
    Library { factors: [1.0, 0.8, 0.5, 2.0].map(|own| [own; 2]).into(), ..Library::default() }
}

fn install(machine: &Sandbox, library: Library, rules: impl IntoIterator<Item = Rule>) {
    let script = Script { library: Some(library), ..Script::with(rules) };
    machine.install(&["rb/rocblas-bench", "rb/rocblas-gemm-tune"], script);
}

fn machine(library: Library) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    install(&machine, library, []);
    machine.write("app.sh", format!("{GEMM} 100"));
    machine
}

/// The M and the solution of each row without strides.
fn entries(machine: &Sandbox) -> Vec<String> {
    let text = machine.read("override.csv");
    let rows = text.lines().map(|line| Vec::from_iter(line.split(',')));
    let plain = rows.filter(|row| row.len() == 15 && row[0] != "transA");
    plain.map(|row| format!("{} {}", row[2], row[14])).collect()
}

#[test]
fn it_goes_from_a_workload_to_a_file_that_was_replayed_whole() {
    let machine = machine(library());
    let unfit = "hipblaslt-bench -m 300 --bias_vector";
    machine.write("app.sh", format!("{GEMM} 100\n{GEMM} 200 --beta 0.5\n{unfit}"));
    let ran = Ran::from(machine.command(TUNE).env(OVERRIDE, "stale.csv")).exits(0);
    assert_eq!(ran.column("best", "outcome"), ["override", "override", "skipped"]);
    let row = &ran.list("best")[0];
    assert_eq!(row["fields"]["solution_index"], -1002);
    assert!((row["change"].as_f64().unwrap() + 0.5).abs() < 1e-9, "{row}");
    assert!((ran.json()["efficiency"]["share"].as_f64().unwrap() - 0.5).abs() < 1e-9);
    assert_eq!(entries(&machine), ["200 992", "100 992"]);
    let file = machine.read("override.csv");
    for strides in ["", "0,0,0,", "3200,128,1600,"] {
        let row = format!("\nN,N,200,8,1,16,1,2,200,16,200,{strides}f16_r,f16_r,f32_r,992\n");
        assert!(file.contains(&row), "{row} in {file}");
    }

    let mut replays = 0;
    for call in machine.calls().iter().filter(|call| call.program == "rocblas-bench") {
        assert_eq!(call.option("--flush_memory_size"), Some("536870912"));
        if let Some(given) = call.env.get(OVERRIDE) {
            assert_eq!(machine.read(given), file);
            replays += 1;
        }
    }
    assert_eq!(replays, 2);
    machine.perfctl("show latest").exits(0).prints("2 of 3 GEMMs tuned").prints("every upgrade");
    machine.perfctl("show latest --format junit").exits(0).prints("tests=\"3\"");
    assert_eq!(machine.plan("suite override.csv --library rocblas --build-dir rb").len(), 2);
}

#[test]
fn the_user_can_choose_the_cache_and_the_workspace() {
    let machine = machine(library());
    machine.perfctl(&format!("{TUNE} --dry-run")).exits(0).prints("--flush_memory_size");
    assert!(machine.calls().is_empty() && !machine.path("override.csv").exists());
    let ran = machine.perfctl(&format!("{TUNE} --warm --workspace 4M")).exits(0);
    assert_eq!(ran.list("best")[0]["fits_workspace"], 4 << 20);
    for call in machine.calls() {
        assert_eq!(call.option("--flush_memory_size"), None);
        assert_eq!(call.env["ROCBLAS_DEVICE_MEMORY_SIZE"], "4194304");
    }
}

#[test]
fn the_users_rows_stay_unless_they_are_of_another_build() {
    let machine = machine(library());
    let own = format!("# mine\n{OTHER_ROW}\nN,N,100,8,1,16,7,0,100,16,100,h,h,s,991\n");
    machine.write("override.csv", &own);
    let ran = machine.perfctl(TUNE).exits(0).logs("keeping what it had for 1 other GEMM");
    ran.logs("does not say which build").logs("override.csv.1.bak");
    assert_eq!(machine.read("override.csv.1.bak"), own);
    assert_eq!(entries(&machine), ["999 5", "100 992"]);
    assert!(machine.read("override.csv").contains("\n# mine\n"));

    // The default has become the fastest, so its old entry goes.
    install(&machine, Library { factors: vec![[1.0; 2]], ..library() }, []);
    machine.perfctl(TUNE).exits(0).prints("not shown to be faster").never_says("which build");
    assert_eq!(entries(&machine), ["999 5"]);

    machine.write("override.csv", format!("# Build: 0ld\n{OTHER_ROW}\n"));
    machine.perfctl(TUNE).exits(0).logs("none of it is kept");
    assert!(entries(&machine).is_empty());
}

#[test]
fn if_the_tuner_names_no_winner_the_solutions_come_from_its_log() {
    let machine = machine(library());
    let tune = format!("{TUNE} --env STAND_IN_SILENT_TUNER=1");
    machine.perfctl(&tune).exits(0).never_says("were tried");
    assert_eq!(entries(&machine), ["100 992"]);
    machine.perfctl(&format!("{tune} --candidates 2")).exits(0).prints("2 of the 4 solutions");
}

#[test]
fn what_cannot_work_never_passes() {
    let machine = machine(Library { ignores_overrides: true, ..library() });
    machine.perfctl(TUNE).exits(1).prints("did not use solution -1002");
    assert!(!machine.path("override.csv").exists());

    machine.write("override.csv", OTHER_ROW);
    let on_hipblaslt = format!("{TUNE} --env ROCBLAS_USE_HIPBLASLT=1");
    machine.perfctl(&on_hipblaslt).exits(2).prints("use `tune hipblaslt`");
    install(&machine, library(), [Rule::fault("rocblas-gemm-tune", Fault::Crash)]);
    machine.perfctl(TUNE).exits(1).prints("rocblas-gemm-tune failed");
    std::fs::remove_file(machine.path("rb/rocblas-gemm-tune")).unwrap();
    machine.perfctl(TUNE).exits(2).logs("rocblas-gemm-tune was not found");
    machine.perfctl(&TUNE.replace("override.csv", "app.sh")).exits(2).logs("is an input");
    assert_eq!(machine.read("override.csv"), OTHER_ROW);
}

#[test]
fn resume_completes_a_short_budget_in_a_folder_that_a_shell_would_split() {
    let machine = machine(library());
    let rundir = "--rundir 'my runs'";
    machine.perfctl(&format!("{TUNE} {rundir} --launch-budget 4")).exits(2).prints("incomplete");
    assert!(!machine.path("override.csv").exists());
    machine.perfctl(&format!("resume {rundir}")).exits(0).prints("expected saving 50.0%");
    assert_eq!(entries(&machine), ["100 992"]);
    let mut tuners = machine.calls();
    tuners.retain(|call| call.program == "rocblas-gemm-tune");
    assert_eq!(tuners.len(), 1);
    assert!(!tuners[0].option("--yaml").unwrap().contains(' '));
}

#[test]
fn resume_writes_a_file_that_is_gone_and_leaves_one_that_is_there() {
    let machine = machine(library());
    machine.perfctl(TUNE).exits(0);
    let written = machine.read("override.csv");
    std::fs::remove_file(machine.path("override.csv")).unwrap();
    machine.perfctl("resume").exits(0);
    assert_eq!(machine.read("override.csv"), written);
    machine.write("override.csv", OTHER_ROW);
    machine.perfctl("resume").exits(0);
    assert_eq!(machine.read("override.csv"), OTHER_ROW);
}

#[test]
fn a_run_loads_the_file_only_on_the_build_that_it_was_tuned_on() {
    let machine = machine(library());
    machine.perfctl(TUNE).exits(0);
    machine.script("upgraded/rocblas-bench", r#"exec "$HOME/rb/rocblas-bench" "$@""#);
    let suite = format!("suite app.sh --library rocblas --env {OVERRIDE}=override.csv");
    machine.perfctl(&format!("{suite} --build-dir rb")).exits(0);
    let ran = machine.perfctl(&format!("{suite} --build-dir upgraded")).exits(2);
    assert!(ran.stderr.contains("from another build of rocBLAS"), "{ran}");
}

#[test]
fn a_gemm_that_rocblas_would_apply_no_entry_to_gets_none() {
    let machine = machine(library());
    let pointers = GEMM.replace("gemm_ex", "gemm_batched_ex --batch_count 4");
    let padded = GEMM.replace("gemm_ex", "gemm_strided_batched_ex --batch_count 1");
    let layout = "--lda 300 --ldb 16 --ldc 300 --stride_a 9000 --stride_b 128 --stride_c 2400";
    machine.write("app.sh", format!("{GEMM} 100\n{pointers} 200\n{padded} 300 {layout}"));
    let ran = machine.perfctl(TUNE).exits(0).logs("app.sh:3: rocBLAS looks a strided batch of one");
    assert_eq!(ran.column("best", "outcome"), ["skipped", "override"]);
    assert!(entries(&machine).iter().all(|entry| entry.starts_with("100 ")));
}
