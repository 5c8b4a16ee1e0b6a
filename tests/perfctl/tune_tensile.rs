//! `tune config`, `tune check` and `tune run`.

use serde_json::{Value, json};

use crate::support::Sandbox;

pub fn read_yaml(text: &str) -> Value {
    serde_yaml::from_str(text).unwrap()
}

const LOG: &str = "9 hipblaslt-bench -m 8192 -n 8192 -k 4096 --transA T
hipblaslt-bench -m 16 -n 64 -k 16384 --transA T --lda 16400
hipblaslt-bench -m 512 -n 512 -k 512 -r bf16_r --bias_vector --activation_type gelu
hipblaslt-bench -m 512 -n 512 -k 512 -r f64_r --compute_type f64_r";

fn parameter(group: &Value, name: &str) -> Value {
    let lists =
        ["BenchmarkCommonParameters", "ForkParameters"].map(|list| group[list].as_array().unwrap());
    lists.into_iter().flatten().find_map(|entry| entry.get(name).cloned()).unwrap()
}

#[test]
fn a_log_becomes_a_config_for_each_type_within_the_cap() {
    let machine = Sandbox::bare();
    machine.write("app.log", LOG);
    let ran = machine
        .perfctl("tune config app.log --arch gfx1100 --max-candidates 60 -o out --format json")
        .exits(0);
    assert_eq!(
        ran.column("configs", "file"),
        ["out/Cijk_Alik_Bljk_HHS.yaml", "out/Cijk_Ailk_Bljk_BBS_BiasB_Activation.yaml"]
    );
    assert!(
        ran.list("configs")
            .iter()
            .all(|config| (2..=60).contains(&config["candidates"].as_u64().unwrap()))
    );
    ran.says("gfx1100 has no f64_r: matmul f64 NN 512x512x512");
    let config = read_yaml(&machine.read("out/Cijk_Alik_Bljk_HHS.yaml"));
    let [large, skinny] = [1, 2].map(|group| &config["BenchmarkProblems"][0][group]);
    assert_eq!(
        skinny["BenchmarkFinalParameters"][0]["ProblemSizes"],
        json!([{"Exact": [16, 64, 1, 16384, 16, 16, 16400, 16384]}])
    );
    assert_eq!(
        [parameter(large, "GlobalSplitU"), parameter(skinny, "WavefrontSize")],
        [json!([1]), json!([32])]
    );
    assert!(parameter(skinny, "GlobalSplitU")[1].as_u64().unwrap() >= 8);
    machine
        .perfctl("tune check out/Cijk_Ailk_Bljk_BBS_BiasB_Activation.yaml --arch gfx1100 --strict")
        .exits(0);

    machine
        .perfctl("tune config app.log --arch gfx942 --top 1 -o top.yaml")
        .exits(0)
        .says("not among the 1 heaviest");
    assert!(machine.read("top.yaml").contains("- Exact: [8192, 8192, 1, 4096]"));
    assert_eq!(
        machine
            .perfctl("tune config app.log --arch gfx950 --shards 2 -o shards --format json")
            .list("configs")
            .len(),
        4
    );
}

#[test]
fn what_tensile_would_refuse_is_not_written() {
    let machine = Sandbox::bare();
    let cases = [
        ("", "no size to tune"),
        ("--size 100x200x300 --aligned-only", "not aligned"),
        ("--size 8x8x8 --fork DepthV=8", "`DepthU`"),
        ("--exact 8,8,8", "lacks the batch"),
        ("--size 8x8x8 --type f64 --arch gfx908", "gfx908 has no"),
    ];
    for (args, cause) in cases {
        machine.perfctl(&format!("tune config -o out.yaml {args}")).exits(2).says(cause);
    }
    assert!(!machine.path("out.yaml").exists());
    machine
        .perfctl("tune config -o out.yaml --size 8x8x8 --dialect classic --tile-aware")
        .exits(0)
        .says("runs none");
}

const BASE: &str = "# Mine.
TestParameters: {marks: [slow]}  # Kept.
BenchmarkProblems:
  - - {OperationType: GEMM, DataType: s, Batched: true}
    - ForkParameters: [DepthU: [8], AssertSizeEqual: [{0: 1}]]
      BenchmarkFinalParameters: [ProblemSizes: [Exact: [1, 2, 3, 4]]]
LibraryClient: [ActivationArgs: []]
";

#[test]
fn a_base_changes_only_where_asked() {
    let machine = Sandbox::bare();
    machine.write("base.yaml", BASE);
    machine.perfctl("tune config --base base.yaml --size 5x6x7 --fork DepthU=16,32 --global KernelTime=yes -o new.yaml").exits(0);
    let text = machine.read("new.yaml");
    assert!(
        text.starts_with("# Mine.\nTestParameters: {marks: [slow]}  # Kept.\n")
            && text.contains("- 0: 1"),
        "{text}"
    );
    let mut expected = read_yaml(BASE);
    let group = &mut expected["BenchmarkProblems"][0][1];
    group["ForkParameters"][0]["DepthU"] = json!([16, 32]);
    group["BenchmarkFinalParameters"][0]["ProblemSizes"] =
        json!([{"Exact": [1, 2, 3, 4]}, {"Exact": [5, 6, 1, 7]}]);
    expected["GlobalParameters"] = json!({"KernelTime": true});
    assert_eq!(read_yaml(&text).to_string(), expected.to_string());
    machine.perfctl("tune config --base base.yaml -o base.yaml").exits(2).says("is an input");
}

#[test]
fn check_names_the_line_and_the_mend() {
    let machine = Sandbox::bare();
    machine.write(
        "config.yaml",
        "GlobalParameters: {MinimumRequiredVersion: 5.0.0, KernelTme: true}
LibraryLogc: {}
BenchmarkProblems:
  - - {OperationType: GEMM, DataType: d, Batched: true, TransposA: true}
    - JoinParameters: []
      ForkParamters: []
      ForkParameters:
        - EdgeType: [ShiftPtr]
        - DepthU: 32
        - WavefrontSize: [48]
        - MatrixInstruction: [[32, 32, 8, 1, 1, 1, 1, 2, 2]]
      BenchmarkFinalParameters:
        - ProblemSizes:
            - Exact: [1, 2, 3]
            - Exact: [9, 9, 1, 9, 9, 9, 8, 9]
        - ProblemSizes: []
    - BenchmarkFinalParameters: [ProblemSizes: []]",
    );
    let expected = [
        (1, "error", "leave the key out"),
        (5, "error", "no longer supported"),
        (8, "error", "belongs to classic"),
        (9, "error", "such as [32]"),
        (10, "error", "32 64"),
        (11, "error", "use 16x16x4"),
        (14, "error", "[M, N, batch, K]"),
        (2, "warning", "`LibraryLogic`"),
        (1, "warning", "`KernelTime`"),
        (4, "warning", "`TransposeA`"),
        (6, "warning", "`ForkParameters`"),
        (16, "warning", "second ProblemSizes"),
        (15, "warning", "too small"),
        (17, "warning", "no sizes"),
    ];
    let findings = machine
        .perfctl("tune check config.yaml --dialect lite4 --arch gfx942 --format json")
        .exits(1)
        .list("findings");
    assert_eq!(findings.len(), expected.len(), "{findings:#?}");
    for (finding, (line, severity, mend)) in findings.iter().zip(expected) {
        assert!(
            finding["line"] == line
                && finding["severity"] == severity
                && finding["message"].as_str().unwrap().contains(mend),
            "{finding}"
        );
    }
}

#[test]
fn run_collects_logic_under_a_name_that_is_picked_up_and_fails_without_results() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.write("tensile/Tensile/__init__.py", "__version__ = \"4.44.0\"");
    machine.script("tensile/Tensile/bin/Tensile", r#"[ -e silent ] && exit; mkdir -p "$2"; cd "$2"; mkdir 2_BenchmarkData 3_LibraryLogic
printf 'GFlops, SizeI, TotalFlops, Cijk_MT16, Cijk_MT32\n0, 8, 1000, 1, 2\n' > 2_BenchmarkData/Cijk_00.csv
printf -- '- {}\n- aquavanjaram\n- gfx942\n' > 3_LibraryLogic/aquavanjaram_Cijk_SB.yaml"#);
    machine.perfctl("tune config --size 8x8x8 --dialect classic -o configs").exits(0);
    machine.write("library/old.yaml", "kept");
    let run = "tune run configs --tensile tensile --merge-into library";
    machine.perfctl(&format!("{run} -o merged")).exits(0).says("MT32");
    assert_eq!(machine.read("merged/old.yaml"), "kept");
    assert!(
        machine.path("merged/aquavanjaram942_Cijk_SB.yaml").exists()
            && machine.path("library").read_dir().unwrap().count() == 1
    );
    machine.perfctl(&format!("{run} -o library/new")).exits(2).says("stay as it is");
    machine.write("silent", "");
    machine.perfctl(run).exits(1).says("wrote no benchmark data");
    machine.script(
        "tensile/Tensile/bin/Tensile",
        "echo 'Benchmark Process exited with code 134'; exit 1",
    );
    machine.perfctl(run).exits(1).says("GPU client exited with 134");
    machine.write("configs/bad.yaml", BASE.replace("DepthU", "DepthV"));
    machine.perfctl(run).exits(2).says("bad.yaml:5");
}
