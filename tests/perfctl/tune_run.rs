//! `tune run`, with a script in Tensile's place.

use crate::library_logic::{LogicFile, NAME, tiles_by_size};
use crate::support::Sandbox;
use crate::tune_tensile::{BASE, read_yaml};

pub const RUN: &str = "tune run configs --tensile tensile";
const DATA: &str = "GFlops, SizeI, TotalFlops, Cijk_MT16, Cijk_MT32\n0, 8, 1000, 1, 2\n";

/// Its Tensile copies the folder `results` to its output.
pub fn machine() -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.write("tensile/Tensile/__init__.py", "__version__ = \"4.44.0\"");
    tensile(&machine, "");
    machine.write("results/2_BenchmarkData/Cijk_00.csv", DATA);
    tuned(&machine, &LogicFile::new(&[128, 32], &[(200, 0), (300, 1)]).list());
    machine
        .perfctl("tune config --size 8x8x8 --type f32 --transpose NT --dialect classic -o configs")
        .exits(0);
    machine
}

fn tensile(machine: &Sandbox, first: &str) {
    let script = format!("{first}\nmkdir -p \"$2\" && cp -r results/. \"$2\"");
    machine.script("tensile/Tensile/bin/Tensile", &script);
}

fn tuned(machine: &Sandbox, logic: &str) {
    machine.write(format!("results/3_LibraryLogic/{NAME}"), logic);
}

#[test]
fn either_form_merges_into_either_form_and_the_library_stays_as_it_is() {
    let machine = machine();
    let new = LogicFile::new(&[128, 32], &[(200, 0), (300, 1)]);
    let old = LogicFile::new(&[32, 64], &[(100, 0), (200, 1)]);
    let grid = LogicFile { library_type: "GridBased", ..old.clone() }.list();
    machine.write(format!("library/GridBased/{NAME}"), &grid);
    // An older version's name for the same problem type.
    let partner = "Equality/aquavanjaram_Cijk_Alik_Bljk_HHS_BH.yaml";
    for new in [new.list(), new.mapping()] {
        for old in [old.list(), old.mapping()] {
            tuned(&machine, &new);
            machine.write(format!("library/{partner}"), &old);
            let merge = format!("{RUN} --merge-into library --replace-unproven -o merged");
            let ran = machine.perfctl(&merge).exits(0);
            ran.prints("MT32").logs("1 size added, 1 replaced").prints("kernels were not timed");
            let merged = machine.read(format!("merged/{partner}"));
            assert_eq!(tiles_by_size(&merged), [(100, 32), (200, 128), (300, 32)]);
            let (merged, is_list) = (read_yaml(&merged), old.starts_with('-'));
            let solutions = if is_list { &merged[5] } else { &merged["Solutions"] };
            assert_eq!(solutions.as_array().unwrap().len(), 2);
            for key in ["SourceSwap", "ProblemType"] {
                assert_eq!(solutions[1].get(key).is_some(), is_list);
            }
            assert_eq!(machine.read(format!("library/{partner}")), old);
        }
    }
    assert_eq!(machine.read(format!("merged/GridBased/{NAME}")), grid);
    let within = format!("{RUN} --merge-into library -o library/new");
    machine.perfctl(&within).exits(2).logs("stay as it is");
}

#[test]
fn without_a_proof_new_sizes_are_added_and_no_shipped_entry_is_replaced() {
    let machine = machine();
    let shipped = LogicFile::new(&[32, 64], &[(100, 0), (200, 1)]);
    machine.write(format!("library/Equality/{NAME}"), shipped.list());
    let ran = machine.perfctl(&format!("{RUN} --merge-into library -o merged")).exits(0);
    assert!(ran.stderr.contains("1 size added, 0 replaced, 1 left out"), "{ran}");
    assert!(ran.stdout.contains("no shipped entry was replaced"), "{ran}");
    let merged = machine.read(format!("merged/Equality/{NAME}"));
    assert_eq!(tiles_by_size(&merged), [(100, 32), (200, 64), (300, 32)]);
}

#[test]
fn a_file_with_no_partner_is_reported_and_replaces_no_other() {
    let machine = machine();
    let other = LogicFile { has_bias: true, ..LogicFile::new(&[64], &[(200, 0)]) }.mapping();
    machine.write(format!("library/Equality/{NAME}"), &other);
    machine
        .perfctl(&format!("{RUN} --merge-into library -o merged"))
        .exits(0)
        .logs("the library has no file for its GPU");
    assert_eq!(machine.read(format!("merged/Equality/{NAME}")), other);
    let added = machine.read(format!("merged/Equality/{}", NAME.replace(".yaml", "_2.yaml")));
    assert_eq!(tiles_by_size(&added), [(200, 128), (300, 32)]);
}

#[test]
fn classic_logic_gets_a_name_that_is_picked_up() {
    let machine = machine();
    tuned(&machine, &LogicFile::new(&[32], &[(8, 0)]).list().replace("UseBias", "ZeroPadA"));
    machine.perfctl(&format!("{RUN} -o logic")).exits(0);
    assert!(machine.path("logic").join(NAME.replace("aquavanjaram", "aquavanjaram942")).exists());
}

#[test]
fn speeds_for_one_compute_unit_are_scaled_by_the_units_that_were_busy() {
    let machine = machine();
    machine.write(
        "results/2_BenchmarkData/Cijk_00.csv",
        "GFlopsPerCU, SizeI, SizeJ, SizeK, SizeL, TotalFlops, Cijk_MT16, Cijk_MT32
0, 64, 64, 1, 8, 16000, 1, 2
1, 6400, 6400, 1, 8, 608000, 1, 2\n",
    );
    machine.write(
        "results/2_BenchmarkData/Cijk_00.yaml",
        "- ProblemSizes: []
- {MacroTile0: 16, MacroTile1: 16, GlobalSplitU: 1, WorkGroup: [16, 16, 1]}
- {MacroTile0: 32, MacroTile1: 32, GlobalSplitU: 2, WorkGroup: [16, 16, 1]}",
    );
    machine.perfctl(RUN).exits(0).logs("no time is reported");
    tensile(
        &machine,
        r#"echo 'run,problem-progress,problem-sizes,num-cus'; echo '0,0/1,"(64,64)",304'"#,
    );
    let ran = machine.perfctl(&format!("{RUN} --format json")).exits(0);
    let times: Vec<_> = ran.list("results").iter().map(|row| row["median_ns"].as_f64()).collect();
    assert_eq!(times, [Some(1000.0); 2]);
}

#[test]
fn a_run_fails_without_results_and_refuses_a_bad_config() {
    let machine = machine();
    tensile(&machine, "exit");
    machine.perfctl(RUN).exits(1).prints("wrote no benchmark data");
    tensile(&machine, "echo 'Benchmark Process exited with code 134'; exit 1");
    machine.perfctl(RUN).exits(1).prints("GPU client exited with 134");
    tensile(
        &machine,
        "echo '0,Cijk_MT16,FAILED,9'; echo 'Benchmark Process exited with code 1'; exit 1",
    );
    machine.perfctl(RUN).exits(1).prints("gave wrong answers");
    machine.write("configs/bad.yaml", BASE.replace("DepthU", "DepthV"));
    machine.perfctl(RUN).exits(2).logs("bad.yaml:5");
}

#[test]
fn configs_share_a_gpu_under_its_own_lock() {
    let mut machine = machine();
    machine.set_gpus(&["gfx942", "gfx942"]);
    let sizes = "--size 8x8x8 --size 9x9x9 --size 10x10x10 --size 11x11x11";
    machine
        .perfctl(&format!(
            "tune config {sizes} --type f32 --transpose NT --shards 4 --dialect classic -o configs"
        ))
        .exits(0);
    // None ends before all four have begun.
    tensile(
        &machine,
        r#"echo "$HIP_VISIBLE_DEVICES $3 ${4##*/}" >>begun
while [ "$(wc -l <begun)" -lt 4 ]; do sleep 0.05; done"#,
    );
    let run = format!("{RUN} --devices all --per-gpu 2 --timeout 60");
    machine.script("bin/python3", "exit 1");
    machine.perfctl(&run).exits(2).logs("pip install filelock");
    machine.script("bin/python3", "exit 0");
    machine.perfctl(&format!("{run} -- --client-lock mine")).exits(2).logs("a lock of its own");
    machine.perfctl(&run).exits(0).never_says("waiting for GPU");
    let begun = machine.read("begun");
    let mut begun = Vec::from_iter(begun.lines());
    begun.sort_unstable();
    assert_eq!(begun, [0, 0, 1, 1].map(|gpu| format!("{gpu} --client-lock gpu-{gpu}.lock")));
}

#[test]
fn a_search_goes_on_from_its_newest_checkpoint() {
    let machine = machine();
    tensile(
        &machine,
        r#"mkdir -p "$2"; checkpoint="$2/step-00__ductile.checkpoint"; echo generation >>"$checkpoint"
[ "$(wc -l <"$checkpoint")" -ge 3 ] || { [ -e stop ] && kill -TERM $PPID && sleep 60; exit 1; }"#,
    );
    machine.perfctl(RUN).exits(1);
    machine.write("stop", "");
    machine.perfctl("resume latest --retry-failed").logs("interrupted");
    machine.perfctl("resume latest").exits(0).logs("goes on from its checkpoint");
}

#[test]
fn exact_entries_keep_the_compute_units_of_a_smaller_gpu_and_stay_out_of_the_general_file() {
    // The stand-in for a gfx90a is an MI210.
    let mut machine = machine();
    machine.set_gpus(&["gfx90a"]);
    let general = LogicFile { arch: "gfx90a", ..LogicFile::new(&[64], &[(100, 0)]) }.list();
    let own = general.replace("- gfx90a", "- {Architecture: gfx90a, CUCount: 104}");
    machine.write(format!("library/gfx90a/Equality/{NAME}"), &general);
    machine.write(format!("library/gfx90a_104cu/Equality/{NAME}"), own);
    let new = LogicFile { arch: "gfx90a", ..LogicFile::new(&[32], &[(200, 0)]) };
    for form in [new.list(), new.mapping()] {
        tuned(&machine, &form);
        machine.perfctl(&format!("{RUN} --merge-into library -o merged")).exits(0);
        assert_eq!(machine.read(format!("merged/gfx90a/Equality/{NAME}")), general);
        let merged = machine.read(format!("merged/gfx90a_104cu/Equality/{NAME}"));
        assert_eq!(tiles_by_size(&merged), [(100, 64), (200, 32)]);
    }
    // A grid of one size that was for this GPU alone would take all of its sizes.
    tuned(&machine, &LogicFile { library_type: "GridBased", ..new }.list());
    machine.perfctl(&format!("{RUN} -o grid")).exits(0);
    assert!(!machine.read(format!("grid/{NAME}")).contains("CUCount"));
}

#[test]
fn python_finds_the_named_tensile_before_any_other() {
    let machine = machine();
    tensile(&machine, r#"echo "$PYTHONPATH" >imports"#);
    let own = machine.path("tensile").canonicalize().unwrap().display().to_string();
    for (given, others) in [("", ""), ("--env PYTHONPATH=/rocisa", ":/rocisa")] {
        machine.perfctl(&format!("{RUN} {given}")).exits(0);
        assert_eq!(machine.read("imports"), format!("{own}{others}\n"));
    }
}
