//! `tune prove`, with scripts in the place of TensileLite.

use crate::library_logic::{LogicFile, NAME, tiles_by_size};
use crate::support::{Fault, Ran, Rule, Sandbox, Script, entries};

const PROVE: &str = "tune prove new --tensile lite --build-dir both -o proven";
const LAUNCHER: &str = "lite/tensilelite/bin/TensileCreateLibrary";

/// The trial library follows `rules`, and always runs the first solution of its one file.
fn machine(new: &LogicFile, rules: impl IntoIterator<Item = Rule>) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.write(format!("new/{NAME}"), new.mapping());
    machine.write("lite/tensilelite/__init__.py", "__version__ = \"5.0.0\"");
    let build = r#"echo built >>"$HOME/builds"; mkdir -p "$2/library/gfx942"
touch "$2/library/gfx942/TensileLibrary_lazy_gfx942.dat"
echo "1000: [$(find "$1" -name '*.yaml'), 0]" >MatchTable.yaml"#;
    machine.script(LAUNCHER, build);
    machine.build("trial", Script::with(rules));
    let choose = r#"side=build; [ -e "$HIPBLASLT_TENSILE_LIBPATH/TensileLibrary_lazy_gfx942.dat" ] && side=trial
exec "$HOME/$side/hipblaslt-bench" "$@""#;
    machine.script("both/hipblaslt-bench", choose);
    machine
}

fn of_sizes(sizes: &[u64]) -> LogicFile {
    LogicFile::new(&[32], &Vec::from_iter(sizes.iter().map(|m| (*m, 0))))
}

fn grid(logic: LogicFile) -> LogicFile {
    LogicFile { library_type: "GridBased", ..logic }
}

fn with_shipped_grid(new: &[u64], rules: impl IntoIterator<Item = Rule>) -> Sandbox {
    let machine = machine(&grid(of_sizes(new)), rules);
    let shipped = grid(LogicFile::new(&[64], &[(128, 0), (512, 0), (1024, 0)]));
    machine.write(format!("shipped/GridBased/{NAME}"), shipped.list());
    machine
}

fn results(ran: &Ran) -> Vec<String> {
    ran.column("entries", "result")
}

fn kept(machine: &Sandbox, file: &str) -> Vec<u64> {
    tiles_by_size(&machine.read(file)).iter().map(|(m, _)| *m).collect()
}

#[test]
fn only_an_entry_that_is_faster_and_right_is_kept() {
    let rules = [
        Rule::slowdown("-m 2000 ", 0.8),
        Rule::slowdown("-m 200 ", 1.2),
        Rule::slowdown("-m 4000 ", 0.5),
        Rule::fault("-m 4000 ", Fault::WrongAnswer),
    ];
    let machine = machine(&of_sizes(&[2000, 200, 300, 4000]), rules);
    let ran = machine.perfctl(&format!("{PROVE} --format json")).exits(1);
    assert_eq!(results(&ran), ["kept", "dropped", "dropped", "failed"]);
    assert_eq!(kept(&machine, &format!("proven/{NAME}")), [2000]);
    let table = machine.read(machine.runs()[0].join("proof.md"));
    assert!(table.contains("| -20.0% | -20.0% to -20.0% | kept |"), "{table}");
    assert!(table.contains("wrong answer") && !table.contains("Warning"), "{table}");

    // Each answer is checked once, however large, and a wrong one is never timed.
    let calls = machine.calls();
    let of_size = |m| calls.iter().filter(move |call| call.option("-m") == Some(m));
    assert_eq!(of_size("2000").filter(|call| call.args.contains(&"--verify".into())).count(), 1);
    assert_eq!(of_size("4000").count(), 2);

    machine.write(format!("proven/{NAME}"), "edited");
    machine.perfctl("resume latest").exits(1).prints("kept 1 of 4 entries, 2 dropped, 1 failed");
    assert_eq!(machine.read(format!("proven/{NAME}")), "edited");
}

#[test]
fn a_gain_that_is_not_the_entrys_proves_nothing() {
    let new = LogicFile::new(&[32, 64], &[(100, 0), (200, 1)]);
    let machine = machine(&new, [Rule::slowdown("", 0.5)]);
    let ran = machine.perfctl(&format!("{PROVE} --format json")).exits(2);
    assert_eq!(results(&ran.prints("ran another solution")), ["kept", "undecided"]);

    // The library is built once, and an earlier proof's logic does not pass for this one's.
    machine.build("trial", Script::default());
    machine.perfctl(PROVE).exits(2).prints("kept 0 of 2");
    assert!(!machine.path(format!("proven/{NAME}")).exists());
    assert_eq!(machine.read("builds"), "built\n");
}

#[test]
fn a_proof_that_is_cut_short_keeps_nothing_unproven_and_can_be_resumed() {
    let machine = machine(&of_sizes(&[100, 200]), [Rule::slowdown("", 0.5)]);
    machine.perfctl(&format!("{PROVE} --launch-budget 4")).exits(2).prints("kept 0 of 2");
    assert!(!machine.path("proven").exists());
    machine.perfctl("resume latest").exits(0);
    assert_eq!(kept(&machine, &format!("proven/{NAME}")), [100, 200]);
    std::fs::remove_dir_all(machine.path("proven")).unwrap();
    machine.perfctl("resume latest").exits(0);
    assert_eq!(kept(&machine, &format!("proven/{NAME}")), [100, 200]);
}

#[test]
fn a_grid_entry_is_dropped_for_a_size_that_it_captures() {
    let rules =
        [Rule::slowdown("", 0.8), Rule::slowdown("-m 129 ", 2.0), Rule::slowdown("-m 2000 ", 2.0)];
    let machine = with_shipped_grid(&[300, 800, 2000], rules);
    machine.perfctl(PROVE).exits(2).logs("--shipped-logic");
    let ran = machine.perfctl(&format!("{PROVE} --merge-into shipped --format json")).exits(0);
    assert_eq!(results(&ran), ["dropped", "kept", "dropped"]);
    ran.prints("and slow that by 60.0%").prints("also use it for 129x");
    assert_eq!(kept(&machine, &format!("proven/GridBased/{NAME}")), [128, 512, 1024, 800]);
    let has_m = |m| machine.calls().iter().any(|call| call.option("-m") == Some(m));
    assert!(has_m("513") && !has_m("1025"), "only a winner's neighbours are timed");
}

#[test]
fn a_winner_that_would_take_over_a_losers_sizes_is_proven_again() {
    let machine =
        with_shipped_grid(&[200, 300], [Rule::slowdown("", 0.8), Rule::slowdown("-m 200 ", 2.0)]);
    let ran = machine.perfctl(&format!("{PROVE} --shipped-logic shipped --format json")).exits(2);
    assert_eq!(results(&ran), ["dropped", "to_prove_again"]);
    assert!(!machine.path("proven").exists());
    let again = machine.runs()[0].join("to-prove-again");
    let prove = PROVE.replace("new", again.to_str().unwrap());
    machine.perfctl(&format!("{prove} --shipped-logic shipped")).exits(0).prints("129x300x300");
}

#[test]
fn what_cannot_be_proven_is_refused_before_anything_is_built() {
    let machine = machine(&of_sizes(&[100]), []);
    machine.perfctl(&format!("{PROVE} --dry-run")).exits(0).prints("--verify");
    machine.perfctl(&PROVE.replace("-o proven", "-o new/proven")).exits(2).logs("stay as it is");
    machine.perfctl(&PROVE.replace("both", "new")).exits(2).logs("a proof needs hipblaslt-bench");
    machine.write(format!("shipped/Equality/{NAME}"), of_sizes(&[100]).list());
    machine.perfctl(&format!("{PROVE} --shipped-logic shipped")).exits(2).logs("no new entry");
    let others = [
        (LogicFile { arch: "gfx90a", ..of_sizes(&[100]) }.list(), "this GPU is a gfx942"),
        (of_sizes(&[100]).list().replace("UseBias", "ZeroPadA"), "classic Tensile's logic"),
    ];
    for (logic, complaint) in others {
        machine.write("other.yaml", logic);
        machine.perfctl(&PROVE.replace("new", "other.yaml")).exits(2).logs(complaint);
    }
    assert!(!machine.path("builds").exists());

    machine.script(LAUNCHER, "echo 'Tensile::FATAL: no assembler'; exit 255");
    machine.perfctl(PROVE).exits(2).logs("no assembler").logs("build.log");
    machine.script(LAUNCHER, "exit 0");
    machine.perfctl(PROVE).exits(2).logs("wrote no library for gfx942");
}

/// Writes a config, which Tensile tunes to the new logic.
fn add_tensile(machine: &Sandbox) {
    machine.write(
        "out/2_BenchmarkData/Cijk_00.csv",
        "GFlops, SizeI, TotalFlops, Cijk_A\n0, 8, 9, 1\n",
    );
    let tensile = r#"mkdir -p "$2"; cp -r out/. "$2"; cp -r new "$2/3_LibraryLogic""#;
    machine.script("lite/tensilelite/bin/Tensile", tensile);
    machine
        .perfctl("tune config --size 8x8x8 --type f32 --transpose NT --dialect lite5 -o configs")
        .exits(0);
}

#[test]
fn a_build_that_hangs_ends_with_the_time_budget() {
    let machine = machine(&of_sizes(&[100]), []);
    machine.script(LAUNCHER, "exec sleep 900");
    let report =
        machine.perfctl(&format!("{PROVE} --time-budget 2s --format json")).exits(2).json();
    assert!(report["outcome"] == "undecided" && report["complete"] == false, "{report}");
    assert!(machine.survivors().iter().all(|command| !command.starts_with("sleep")));
}

#[test]
fn a_tuning_whose_proof_was_not_built_in_time_is_undecided_until_it_is_resumed() {
    let machine = machine(&of_sizes(&[100]), [Rule::slowdown("", 0.5)]);
    add_tensile(&machine);
    let builder = machine.read(LAUNCHER);
    machine.script(LAUNCHER, "exec sleep 900");
    let run = "tune run configs --tensile lite --build-dir both --prove -o proven --format json";
    let report = machine.perfctl(&format!("{run} --time-budget 3s")).exits(2).json();
    assert_eq!(report["outcome"], "undecided");
    assert!(report["warnings"].to_string().contains("trial library was not built"), "{report}");
    assert!(!machine.path("proven").exists());

    machine.script(LAUNCHER, &builder);
    assert_eq!(results(&machine.perfctl("resume --format json").exits(0)), ["kept"]);
    assert_eq!(kept(&machine, &format!("proven/{NAME}")), [100]);
}

#[test]
fn tuning_goes_on_to_its_proof_also_after_a_failure() {
    let machine = machine(&of_sizes(&[100, 200]), [Rule::slowdown("-m 100 ", 0.5)]);
    add_tensile(&machine);
    machine.write(format!("shipped/Equality/{NAME}"), LogicFile::new(&[64], &[(200, 0)]).list());
    let run = "tune run configs --tensile lite --build-dir both --merge-into shipped -o merged";
    machine.perfctl(&format!("{run} --launches 5")).exits(2).logs("--prove");

    let builder = machine.read(LAUNCHER);
    machine.script(LAUNCHER, "exit 1");
    machine.perfctl(&format!("{run} --prove")).exits(2).logs("the tuning is saved");
    assert!(!machine.path("merged").exists());
    machine.script(LAUNCHER, &builder);
    let ran = machine.perfctl("resume latest --format json").exits(0).never_says("not timed");
    assert_eq!(results(&ran), ["kept", "dropped"]);
    let merged = machine.read(format!("merged/Equality/{NAME}"));
    assert_eq!(tiles_by_size(&merged), [(200, 64), (100, 32)]);

    let launches = machine.calls().len();
    machine.perfctl("resume previous").exits(0).prints("kept 1 of 2");
    assert_eq!(machine.calls().len(), launches);
    assert_eq!(entries(&machine.path("perfctl-runs"), "").len(), 3, "two runs and the libraries");
}

#[test]
fn old_trial_libraries_are_removed_unless_an_unfinished_proof_needs_them() {
    let machine = machine(&of_sizes(&[100]), [Rule::slowdown("", 0.5)]);
    machine.perfctl(&format!("{PROVE} --launch-budget 1 --label first")).exits(2);
    let libraries = || entries(&machine.path("perfctl-runs/trial-libraries"), "").len();
    let prove = |m: u64| {
        machine.write(format!("new/{NAME}"), of_sizes(&[m]).mapping());
        machine.perfctl(PROVE).exits(0);
        libraries()
    };
    assert_eq!([200, 300, 400, 500].map(prove), [2, 3, 4, 4]);
    machine.perfctl("resume first").exits(0);
    assert_eq!(prove(600), 3);
    machine.perfctl("show first").exits(0).prints("kept 1 of 1");
}

/// The same logic as classic Tensile writes it for rocBLAS, which takes the nearest entry.
pub fn classic(logic: &LogicFile) -> String {
    logic.list().replace("UseBias", "ZeroPadA").replace("- Equality\n", "")
}

pub const ON_ROCBLAS: &str = "tune prove new --library rocblas --tensile classic --build-dir both \
                              --shipped-logic shipped -o proven --format json";
pub const CLASSIC_NAME: &str = "aquavanjaram942_Cijk_Alik_Bljk_HHS_BH.yaml";

fn rocblas_machine(new: &LogicFile, rules: impl IntoIterator<Item = Rule>) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.write(format!("new/{CLASSIC_NAME}"), classic(new));
    let shipped = LogicFile::new(&[64], &[(128, 0), (512, 0), (1024, 0)]);
    machine.write(format!("shipped/{CLASSIC_NAME}"), classic(&shipped));
    machine.write("classic/Tensile/__init__.py", "__version__ = \"4.44.0\"");
    let build = r#"mkdir -p "$2/library"; touch "$2/library/TensileLibrary_lazy_gfx942.dat""#;
    machine.script("classic/Tensile/bin/TensileCreateLibrary", build);
    machine.install(&["stock/rocblas-bench"], Script::default());
    machine.install(&["trial/rocblas-bench"], Script::with(rules));
    let choose = r#"side=stock; [ -e "$ROCBLAS_TENSILE_LIBPATH/TensileLibrary_lazy_gfx942.dat" ] && side=trial
exec "$HOME/$side/rocblas-bench" "$@""#;
    machine.script("both/rocblas-bench", choose);
    machine
}

#[test]
fn an_entry_for_rocblas_must_also_do_no_harm_to_the_sizes_nearest_to_it() {
    let rules = [
        Rule::slowdown("", 0.8),
        Rule::slowdown("-m 43 -n 300 ", 2.0),
        Rule::fault("-m 9000 ", Fault::WrongAnswer),
    ];
    let machine = rocblas_machine(&of_sizes(&[300, 700, 9000]), rules);
    let ran = machine.perfctl(ON_ROCBLAS).exits(1).prints("wrong answer");
    assert_eq!(results(&ran), ["dropped", "kept", "failed"], "{ran}");
    assert_eq!(kept(&machine, &format!("proven/{CLASSIC_NAME}")), [700]);
}

#[test]
fn a_proof_on_rocblas_needs_its_own_solution_its_own_tensile_and_the_shipped_logic() {
    let new = LogicFile::new(&[32, 16], &[(60, 0), (3000, 1)]);
    let machine = rocblas_machine(&new, [Rule::slowdown("", 0.5)]);
    let ran = machine.perfctl(ON_ROCBLAS).exits(2).prints("ran another solution");
    assert_eq!(results(&ran), ["kept", "undecided"], "{ran}");
    let ran = machine.perfctl(&format!("{ON_ROCBLAS} --env ROCBLAS_USE_HIPBLASLT=1")).exits(2);
    assert_eq!(results(&ran.prints("named no Tensile solution")), ["undecided"; 2]);

    machine.write("lite.yaml", new.list());
    for (old, new, complaint) in [
        ("--library rocblas", "--library hipblaslt", "builds kernels for rocBLAS"),
        ("--shipped-logic shipped", "", "give --shipped-logic"),
        ("new", "lite.yaml", "TensileLite's logic"),
        ("-o", "--env ROCBLAS_TENSILE_GEMM_OVERRIDE_PATH=x -o", "unset it"),
    ] {
        machine.perfctl(&ON_ROCBLAS.replace(old, new)).exits(2).logs(complaint);
    }
}

#[test]
fn a_merged_folder_holds_only_what_the_last_proof_kept() {
    let machine = machine(&of_sizes(&[100]), [Rule::slowdown("", 0.5)]);
    machine.write(format!("shipped/GridBased/{NAME}"), grid(of_sizes(&[128])).list());
    let (prove, added) =
        (format!("{PROVE} --merge-into shipped"), format!("proven/Equality/{NAME}"));
    machine.perfctl(&prove).exits(0);
    assert_eq!(kept(&machine, &added), [100]);
    machine.build("trial", Script::with([Rule::fault("", Fault::WrongAnswer)]));
    machine.perfctl(&prove).exits(1).never_says("No entry ran");
    assert!(!machine.path(added).exists());
}

#[test]
fn a_renamed_file_finds_its_shipped_file_and_a_resumed_merge_leaves_no_backup() {
    let machine = machine(&of_sizes(&[100, 200]), [Rule::slowdown("", 0.5)]);
    std::fs::rename(machine.path(format!("new/{NAME}")), machine.path("new/mine.yaml")).unwrap();
    machine.write(format!("shipped/Equality/{NAME}"), of_sizes(&[128]).list());
    machine.perfctl("tune prove new/mine.yaml --tensile lite -o new").exits(2).logs("the input");
    machine.perfctl(&format!("{PROVE} --merge-into shipped --launch-budget 4")).exits(2);
    machine.perfctl("resume").exits(0);
    assert_eq!(kept(&machine, &format!("proven/Equality/{NAME}")), [128, 100, 200]);
    assert_eq!(entries(&machine.path("proven/Equality"), "").len(), 1);
}

#[test]
fn the_named_tensile_checks_the_logic_before_it_builds_any() {
    let machine = machine(&of_sizes(&[100]), [Rule::slowdown("", 0.5)]);
    let checker = "lite/tensilelite/bin/TensileLogic";
    machine.script(checker, "echo 'Error: gfx942 has no Device 0049'; exit 1");
    machine.perfctl(PROVE).exits(2).logs("has no Device 0049").logs("check.log");
    assert!(!machine.path("builds").exists() && !machine.path("proven").exists());

    machine.script(checker, r#"echo "$PYTHONPATH $(ls "$1") $2 $3" >"$HOME/checked""#);
    machine
        .perfctl(&format!("{PROVE} --env PYTHONPATH=/rocisa -- --jobs=2 --cxx-compiler=hipcc"))
        .exits(0);
    let own = machine.path("lite").canonicalize().unwrap();
    let expected = format!("{}:/rocisa Equality --check-all --cxx-compiler=hipcc\n", own.display());
    assert_eq!(machine.read("checked"), expected);
}
