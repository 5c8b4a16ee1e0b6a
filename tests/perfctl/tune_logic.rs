//! `tune logic`.

use serde_json::json;

use crate::library_logic::{LogicFile, NAME, tiles_by_size};
use crate::support::Sandbox;
use crate::tune_tensile::read_yaml;

const LOGIC: &str = "tune logic tuning.txt --match-table build --shipped-logic Logic -o new";

/// Solutions 70 and 71 are from a list file, and 80 from a mapping file of the same name.
fn machine(winners: &[(u64, &str)]) -> Sandbox {
    let machine = Sandbox::bare();
    let grid = LogicFile { library_type: "GridBased", ..LogicFile::new(&[32, 64], &[(1, 0)]) };
    machine.write(format!("Logic/gfx942/GridBased/{NAME}"), grid.list());
    let equality = LogicFile::new(&[128], &[(2, 0)]).mapping();
    let equality = equality.replace("SolutionIndex: 0", "SolutionIndex: 5\n  SolutionUID: 0u7");
    machine.write(format!("Logic/gfx942/Equality/{NAME}"), equality);
    machine.write(
        "build/device-library/MatchTable.yaml",
        format!(
            "---\n70: [/src/gfx942/GridBased/{NAME},\n  0]\n71: [/src/gfx942/GridBased/{NAME}, 1]\n\
             80:\n- /src/gfx942/Equality/{NAME}\n- 5\n...\n"
        ),
    );
    let line = |(m, more): &(u64, &str)| {
        format!("hipblaslt-bench -m {m} -n {m} -k {m} --transA T {more}\n")
    };
    machine.write("tuning.txt", winners.iter().map(line).collect::<String>());
    machine
}

#[test]
fn winners_become_one_equality_file_with_only_their_solutions() {
    let machine = machine(&[
        (100, "--solution_index 71"),
        (200, "--solution_index 80"),
        (300, "--solution_index 71 --splitk 4"),
        (400, "--solution_index 71"),
    ]);
    machine.perfctl(LOGIC).exits(0).prints("wrote 4 of 4 winners to 1 logic file");
    let text = machine.read(format!("new/{NAME}"));
    assert_eq!(tiles_by_size(&text), [(100, 64), (300, 64), (400, 64), (200, 128)]);
    let logic = read_yaml(&text);
    let splits: Vec<_> =
        logic[5].as_array().unwrap().iter().map(|one| &one["GlobalSplitU"]).collect();
    assert_eq!(json!([splits, logic[11]]), json!([[1, 4, 1], "Equality"]));
    assert!(!text.contains("SolutionUID"));
}

#[test]
fn an_index_of_no_logic_or_of_another_build_is_not_passed_over() {
    let unknown = machine(&[(100, "--solution_index 71"), (200, "--solution_index 9")]);
    unknown
        .perfctl(LOGIC)
        .exits(1)
        .prints("1 of 2 winners")
        .prints("its index is not in MatchTable.yaml");
    let moved = LOGIC.replace("--shipped-logic Logic", "");
    unknown.perfctl(&moved).exits(2).logs("--shipped-logic");

    let other = machine(&[(100, "--solution_index 71 -r bf16_r")]);
    other.perfctl(LOGIC).exits(2).logs("must come from the same build");
    assert!(!other.path("new").exists());
    machine(&[(100, "")]).perfctl(LOGIC).exits(2).logs("no GEMM has a solution index");
}

#[test]
fn no_winner_is_lost_in_silence_and_the_shipped_logic_stays() {
    let twice = machine(&[(100, "--solution_index 71"), (100, "--solution_index 80 --beta 1")]);
    twice.perfctl(LOGIC).exits(1).prints("1 of 2 winners");
    twice.perfctl(&LOGIC.replace("-o new", "-o Logic/new")).exits(2).logs("stay as it is");
    machine(&[(100, "--solution_index 71 --bias_vector")]).perfctl(LOGIC).exits(2);
}

#[test]
fn no_path_or_link_leads_the_output_into_the_shipped_logic() {
    let machine = machine(&[(100, "--solution_index 71")]);
    let shipped = format!("Logic/gfx942/Equality/{NAME}");
    let before = machine.read(&shipped);
    let roundabout = LOGIC.replace("-o new", "-o missing/../Logic/gfx942/Equality");
    machine.perfctl(&roundabout).exits(2).logs("stay as it is");
    std::fs::create_dir(machine.path("new")).unwrap();
    std::os::unix::fs::symlink(machine.path(&shipped), machine.path("new").join(NAME)).unwrap();
    machine.perfctl(LOGIC).exits(2).logs("is an input");
    assert_eq!(machine.read(&shipped), before);
}

#[test]
fn a_solution_keeps_the_defaults_of_its_own_list_file() {
    let machine = machine(&[(100, "--solution_index 71"), (200, "--solution_index 80")]);
    let grid = LogicFile { library_type: "GridBased", ..LogicFile::new(&[32, 64], &[(1, 0)]) };
    machine.write(format!("Logic/gfx942/GridBased/{NAME}"), grid.list() + "- {StaggerU: 0}\n");
    let exact =
        LogicFile::new(&[128], &[(2, 0)]).list().replace("SolutionIndex: 0", "SolutionIndex: 5");
    machine.write(format!("Logic/gfx942/Equality/{NAME}"), exact + "- {StaggerU: 32}\n");
    machine.perfctl(LOGIC).exits(0);
    let logic = read_yaml(&machine.read(format!("new/{NAME}")));
    let staggers = json!([logic[12]["StaggerU"], logic[5][0]["StaggerU"], logic[5][1]["StaggerU"]]);
    assert_eq!(staggers, json!([0, null, 32]));
}

#[test]
fn logic_is_for_the_compute_units_that_its_winners_were_tuned_on() {
    let machine = machine(&[]);
    let convert = |counts: [u32; 2]| {
        let mut text = "Git Version: abc\n".to_owned();
        for ((m, index), units) in [(100, 71), (200, 80)].into_iter().zip(counts) {
            text += "    transA,transB,batch_count,m,n,k,a_type,b_type,c_type,d_type,compute_type,hipblaslt-Gflops,hipblaslt-GB/s,us,solution_index,gcnArchName,CUs\n";
            text += &format!(
                "    T,N,1,{m},{m},{m},f16_r,f16_r,f16_r,f16_r,f32_r,1,1,10,{index},gfx942,{units}\n"
            );
        }
        machine.write("tuning.txt", text);
        machine.perfctl(LOGIC)
    };
    let gpu = || read_yaml(&machine.read(format!("new/{NAME}")))[2].clone();
    convert([228; 2]).exits(0).prints("to 1 logic file");
    assert_eq!(gpu(), json!({"Architecture": "gfx942", "CUCount": 228}));
    machine.write("tuning.txt", machine.read("tuning.txt").replace('\n', "\r"));
    machine.perfctl(LOGIC).exits(0);
    assert_eq!(gpu()["CUCount"], 228);
    convert([304; 2]).exits(0);
    assert_eq!(gpu(), "gfx942");
    convert([228, 304]).exits(2).logs("228 and 304 compute units");
}
