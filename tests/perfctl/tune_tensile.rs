//! `tune config` and `tune check`.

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

/// The candidates of a config's group, from 1.
fn candidates(config: &Value, group: usize) -> Vec<Value> {
    parameter(&config["BenchmarkProblems"][0][group], "Groups")[0].as_array().unwrap().clone()
}

fn designed(args: &str) -> Value {
    let machine = Sandbox::bare();
    machine.perfctl(&format!("tune config {args} -o out.yaml")).exits(0).never_says("warning");
    machine.perfctl("tune check out.yaml --strict").exits(0);
    read_yaml(&machine.read("out.yaml"))
}

fn tile_of(candidate: &Value) -> [u64; 2] {
    let number = |at: usize| candidate["MatrixInstruction"][at].as_u64().unwrap();
    [number(0) * number(5) * number(7), number(1) * number(6) * number(8)]
}

#[test]
fn a_log_becomes_a_config_for_each_type_within_the_cap() {
    let machine = Sandbox::bare();
    machine.write("app.log", LOG);
    let ran = machine
        .perfctl("tune config app.log --arch gfx908 --max-candidates 60 -o out --format json")
        .exits(0);
    assert_eq!(
        ran.column("configs", "file"),
        ["out/Cijk_Alik_Bljk_HHS.yaml", "out/Cijk_Ailk_Bljk_BBS_BiasB_Activation.yaml"]
    );
    assert!(ran.list("configs").iter().all(|config| config["candidates"] == 60));
    ran.logs("gfx908 has no f64_r: matmul f64 NN 512x512x512");
    let config = read_yaml(&machine.read("out/Cijk_Alik_Bljk_HHS.yaml"));
    assert_eq!(
        config["BenchmarkProblems"][0][1]["BenchmarkFinalParameters"][0]["ProblemSizes"][1],
        json!({"Exact": [16, 64, 1, 16384, 16, 16, 16400, 16384]})
    );
    machine.perfctl("tune check out --arch gfx908 --strict").exits(0);

    machine
        .perfctl("tune config app.log --arch gfx942 --top 1 -o top.yaml")
        .exits(0)
        .logs("not among the 1 heaviest");
    assert!(machine.read("top.yaml").contains("- Exact: [8192, 8192, 1, 4096]"));
}

#[test]
fn candidates_suit_the_size_and_vary_the_leaders() {
    let config = designed("--size 8192x7168x8192 --type bf16 --transpose TN --arch gfx942");
    let large = candidates(&config, 1);
    assert_eq!(large.len(), 64);
    assert!(large[..8].iter().any(|one| tile_of(one) == [256, 224] && one["DepthU"] == 64));
    assert!(large.iter().all(|one| one["GlobalSplitU"] == 1));
    for varied in ["StaggerU", "WorkGroupMapping", "WorkGroupMappingXCC", "StreamK", "NonTemporalD"]
    {
        assert!(large.iter().any(|one| one.get(varied).is_some()), "{varied}");
    }
    assert_eq!(config["GlobalParameters"]["RotatingBufferSize"], 512);

    let skinny = "--size 1024x16x32768 --type f8 --transpose TN --arch gfx942 --candidates 16";
    let splitting = candidates(&designed(&format!("{skinny} --output-type f16")), 1);
    assert!(splitting[0]["GlobalSplitU"].as_u64() > Some(1) && tile_of(&splitting[0])[1] == 16);
    // Tensile cannot split K for an 8-bit output.
    assert!(candidates(&designed(skinny), 1).iter().all(|one| one["GlobalSplitU"] == 1));

    let classic =
        designed("--size 4096x4096x4096 --type f32 --transpose NT --dialect classic --arch gfx90a");
    assert_eq!(classic["GlobalParameters"]["FlushCount"], 3);
}

#[test]
fn sizes_that_want_the_same_kernels_share_a_group() {
    let sizes: String =
        (1..=5).map(|i| format!(" --size {i}0240x8192x4096 --size {i}0x16x8192")).collect();
    let config = designed(&format!("{sizes} --type f16 --transpose NT --arch gfx942"));
    let widths = |group: usize| -> Vec<u64> {
        let sizes = &config["BenchmarkProblems"][0][group]["BenchmarkFinalParameters"][0];
        let sizes = sizes["ProblemSizes"].as_array().unwrap();
        sizes.iter().map(|size| size["Exact"][1].as_u64().unwrap()).collect()
    };
    assert_eq!([widths(1), widths(2)], [[8192; 5], [16; 5]]);
}

#[test]
fn a_fork_is_not_overridden_by_the_designed_candidates() {
    let machine = Sandbox::bare();
    let size = "--size 2048x2048x2048 --type f32 --transpose NT --arch gfx942";
    machine.perfctl(&format!("tune config {size} --fork DepthU=16,32 -o forked.yaml")).exits(0);
    machine.perfctl(&format!("tune config {size} -o base.yaml")).exits(0);
    machine.perfctl("tune config --base base.yaml --fork DepthU=16,32 -o edited.yaml").exits(0);
    for file in ["forked.yaml", "edited.yaml"] {
        let config = read_yaml(&machine.read(file));
        assert_eq!(parameter(&config["BenchmarkProblems"][0][1], "DepthU"), json!([16, 32]));
        assert!(candidates(&config, 1).iter().all(|one| one.get("DepthU").is_none()));
    }
}

#[test]
fn the_dialect_follows_the_gpu_or_the_checkout() {
    let machine = Sandbox::bare();
    let dialect = |args: &str| {
        let command =
            format!("tune config --size 512x512x512 --type f16 --transpose NT {args} -o out.yaml");
        let dialect = machine.perfctl(&format!("{command} --format json")).exits(0).json();
        machine.perfctl("tune check out.yaml --strict").exits(0);
        dialect["dialect"].clone()
    };
    for arch in ["gfx950", "gfx1150", "gfx1151", "gfx1250"] {
        assert_eq!(dialect(&format!("--arch {arch}")), "lite5");
    }
    assert_eq!([dialect("--arch gfx1201"), dialect("--arch gfx906")], ["lite4", "classic"]);
    machine.write("hipblaslt/tensilelite/tensilelite/__init__.py", "__version__ = version()");
    machine.script("hipblaslt/tensilelite/tensilelite/bin/Tensile", "");
    assert_eq!(dialect("--arch gfx942 --tensile hipblaslt"), "lite5");

    let newer = BASE.replace("AssertSizeEqual: [{0: 1}]", "UseCustomMainLoopSchedule: [1]");
    machine.write("newer.yaml", newer.replace("DepthU: [8]", "GlobalReadVectorWidthA: [32]"));
    machine.perfctl("tune check newer.yaml --arch gfx950 --strict").exits(0);
    machine.perfctl("tune check newer.yaml --strict").exits(0);
    machine.perfctl("tune check newer.yaml --dialect lite4").exits(1).prints("belongs to lite5");
}

#[test]
fn ductile_gets_weighted_tiles_and_more_to_vary() {
    let args = "--size 4096x4096x4096 --type bf16 --transpose NT --arch gfx950 --backend ductile";
    let mut config = designed(args);
    let weights = config["Backend"]["Config"]["weights"][0]["group_0"].as_array().unwrap();
    assert_eq!((weights.len(), &weights[0]), (candidates(&config, 1).len(), &json!(0.0)));
    assert_eq!(parameter(&config["BenchmarkProblems"][0][1], "StreamK"), json!([0, 3]));

    let machine = Sandbox::bare();
    let refused = format!("tune config {args} --dialect lite4 -o out.yaml");
    machine.perfctl(&refused).exits(2).logs("lite4 has no Ductile");
    config["Backend"]["Config"] =
        json!({"n_gens": 3, "pop_size": 1_u64 << 60, "weights": [{"group_0": [1, 2]}]});
    machine.write("bad.yaml", config.to_string());
    let checked = machine.perfctl("tune check bad.yaml").exits(1);
    checked.prints("`n_gen`").prints("lower pop_size").prints("but 2 weights");
}

#[test]
fn the_estimate_follows_the_work() {
    let machine = Sandbox::bare();
    let estimate = |args: &str, key: &str| {
        let command = format!(
            "tune config --arch gfx942 --type f32 --transpose NT {args} -o out.yaml --format json"
        );
        machine.perfctl(&command).exits(0).list("configs")[0][key].as_f64().unwrap()
    };
    let gpu = |size: &str| estimate(&format!("--size {size}"), "estimated_gpu_seconds");
    assert!(gpu("16384x16384x16384") > 6.0 * gpu("8192x8192x8192"));
    let total =
        |count| estimate(&format!("--size 512x512x512 --candidates {count}"), "estimated_seconds");
    assert!(total(200) > total(4));
}

#[test]
fn a_new_split_sets_the_old_one_aside_and_no_edit_is_lost() {
    let machine = Sandbox::bare();
    let write = |shards: u32| {
        let sizes = "--size 64x64x64 --size 96x96x96 --size 128x128x128 --size 256x256x256";
        machine
            .perfctl(&format!("tune config {sizes} --type f32 --transpose NT --arch gfx942 --shards {shards} -o out"))
            .exits(0)
    };
    write(4);
    write(4).never_says(".bak");
    let name = |shard: u32| format!("out/Cijk_Ailk_Bjlk_SSS_shard{shard}.yaml");
    machine.write(name(0), "# Edited.");
    machine.write(name(3), "# Edited too.");
    machine.write("out/mine.yaml", BASE);
    write(2).logs("shard0.yaml.1.bak").logs("shard3.yaml.1.bak").logs("such as mine.yaml");
    assert_eq!(machine.read(name(0) + ".1.bak"), "# Edited.");
    assert_eq!(machine.read(name(3) + ".1.bak"), "# Edited too.");
    assert_eq!(crate::support::entries(&machine.path("out"), ".yaml").len(), 3);
}

#[test]
fn what_tensile_would_refuse_is_not_written() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let cases = [
        ("", "no size to tune"),
        ("--size 100x200x300 --aligned-only", "not aligned"),
        ("--size 8x8x8 --fork DepthV=8", "`DepthU`"),
        ("--exact 8,8,8", "lacks the batch"),
        ("--size 8x8x8 --type f64 --arch gfx908", "gfx908 has no"),
    ];
    for (args, cause) in cases {
        let input = if args.contains("--type") { "" } else { "--type f32" };
        machine
            .perfctl(&format!("tune config -o out.yaml --transpose NT {input} {args}"))
            .exits(2)
            .logs(cause);
    }
    assert!(!machine.path("out.yaml").exists());
    machine
        .perfctl("tune config -o out.yaml --size 8x8x8 --type f32 --transpose NT --dialect classic --tile-aware")
        .exits(0)
        .logs("runs none");
}

#[test]
fn neither_the_gpu_nor_a_sizes_type_or_layout_is_guessed() {
    let machine = Sandbox::bare();
    let config =
        |args: &str| machine.perfctl(&format!("tune config --size 64x64x64 {args} -o c.yaml"));
    let cases = [
        ("--arch gfx942 --transpose TN", "--type"),
        ("--arch gfx942 --type f16", "--transpose"),
        ("--type f16 --transpose TN", "--arch"),
    ];
    for (args, missing) in cases {
        let ran = config(args).exits(2);
        assert!(ran.stderr.contains(missing) && !machine.path("c.yaml").exists(), "{ran}");
    }
    config("--arch vega20 --scheme basic").exits(0);
    let written = read_yaml(&machine.read("c.yaml"));
    assert_eq!(written["GlobalParameters"]["DataInitTypeAB"], 0);
    assert_eq!(written["BenchmarkProblems"][0][0]["TransposeB"], true);
}

pub const BASE: &str = "# Mine.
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
    machine.perfctl("tune config --base base.yaml -o base.yaml").exits(2).logs("is an input");

    let own_names = "LibraryLogic: {ArchitectureName: gfx942, DeviceNames: [Device 74a5]}\n";
    machine.write("named.yaml", format!("{BASE}{own_names}"));
    machine.perfctl("tune config --base named.yaml --arch gfx942 -o new.yaml").exits(0);
    assert!(machine.read("new.yaml").ends_with(own_names));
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
