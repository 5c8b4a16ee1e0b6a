//! `tune config` and `tune check`.

use serde_json::{Value, json};

use crate::support::{Rule, Sandbox, Script, quoted};
use crate::tune_hipblaslt;

pub fn read_yaml(text: &str) -> Value {
    serde_yaml::from_str(text).unwrap()
}

const LOG: &str = "9 hipblaslt-bench -m 8192 -n 8192 -k 4096 --transA T
hipblaslt-bench -m 16 -n 64 -k 16384 --transA T --lda 16400
hipblaslt-bench -m 512 -n 512 -k 512 -r bf16_r --bias_vector --activation_type gelu
hipblaslt-bench -m 512 -n 512 -k 512 -r f64_r --compute_type f64_r";

pub fn parameter(group: &Value, name: &str) -> Value {
    let lists =
        ["BenchmarkCommonParameters", "ForkParameters"].map(|list| group[list].as_array().unwrap());
    lists.into_iter().flatten().find_map(|entry| entry.get(name).cloned()).unwrap()
}

/// The candidates of a config's group, from 1.
pub fn candidates(config: &Value, group: usize) -> Vec<Value> {
    parameter(&config["BenchmarkProblems"][0][group], "Groups")[0].as_array().unwrap().clone()
}

fn designed(args: &str) -> Value {
    let machine = Sandbox::bare();
    machine.perfctl(&format!("tune config {args} -o out.yaml")).exits(0).never_says("warning");
    machine.perfctl("tune check out.yaml --strict").exits(0);
    read_yaml(&machine.read("out.yaml"))
}

pub fn tile_of(candidate: &Value) -> [u64; 2] {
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
fn candidates_for_gfx950_are_whole_recipes() {
    let config_for = |args: &str| designed(&format!("{args} --arch gfx950 --candidates 16"));
    let common =
        |config: &Value, name| parameter(&config["BenchmarkProblems"][0][1], name)[0].clone();
    for (kind, depth, transposes_lds) in [
        ("bf16 --transpose NT", 64, 0),
        ("f16 --transpose NN", 64, 1),
        ("f8 --transpose TN", 128, 1),
    ] {
        let config = config_for(&format!("--size 8192x8192x8192 --type {kind}"));
        let shared = ["StreamK", "GlobalSplitU", "TransposeLDS"].map(|name| common(&config, name));
        assert_eq!(json!(shared), json!([3, 0, transposes_lds]));
        let all = candidates(&config, 1);
        assert_eq!(
            all[0]["MatrixInstruction"],
            json!([16, 16, if depth == 64 { 32 } else { 128 }, 1, 1, 8, 8, 2, 2])
        );
        assert_eq!(
            json!([all.len(), all[0]["DepthU"], all[0]["DirectToLds"]]),
            json!([16, depth, 1])
        );
        // TensileLite rejects the two together.
        assert!(all.iter().all(|one| one["DirectToLds"] == 0 || one["1LDSBuffer"] == 0));
    }
    let decode = candidates(&config_for("--size 2048x4x8192 --type bf16 --transpose TN"), 1);
    assert!(decode[0]["WorkGroup"][2].as_u64() > Some(1) && tile_of(&decode[0])[1] == 16);
    assert_eq!(decode[0]["NonTemporalA"], 4);

    // Stream-K would undo the user's split.
    let split =
        config_for("--size 512x512x8192 --type bf16 --transpose TN --fork GlobalSplitU=2,4");
    assert!(!split.to_string().contains("\"StreamK\""));
    config_for("--size 4096x4096x4096 --type bf16 --transpose NT --backend ductile");
}

#[test]
fn top_keeps_the_gemms_that_take_longest_by_the_roofline_or_by_a_run() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let kept = |input: &str| {
        let command = format!("tune config {input} --top 1 --candidates 1 -o top.yaml");
        machine.perfctl(&command).exits(0).logs("left out 1 size");
        let config = read_yaml(&machine.read("top.yaml"));
        config["BenchmarkProblems"][0][1]["BenchmarkFinalParameters"][0]["ProblemSizes"][0]["Exact"]
            [1]
        .clone()
    };
    // The second does twenty times the arithmetic, but the first waits on memory.
    machine.write(
        "app.csv",
        "m,n,k,dtype,layout,calls\n7168,1,8192,bf16,TN,8000\n7168,2048,8192,bf16,TN,80\n",
    );
    assert_eq!(kept("app.csv"), 1);
    machine.build("slow", Script::with([Rule::slowdown("-n 2048 ", 1000.0)]));
    machine.perfctl("suite app.csv --quick --build-dir slow").exits(0);
    assert_eq!(kept("latest"), 2048);
}

#[test]
fn a_gemm_that_cannot_be_tuned_takes_no_place_among_the_top() {
    let machine = Sandbox::bare();
    machine.write("base.yaml", BASE);
    machine.write(
        "app.csv",
        "m,n,k,dtype,layout\n8192,8192,8192,f64,NT\n4097,4096,4096,f32,NT\n2048,2048,2048,f32,NT\n",
    );
    for (args, kept) in [
        ("--arch gfx908", "[4097, "),
        ("--arch gfx908 --aligned-only", "[2048, "),
        ("--arch gfx942 --base base.yaml", "[4097, "),
    ] {
        machine.perfctl(&format!("tune config app.csv --top 1 {args} -o top.yaml")).exits(0);
        let config = machine.read("top.yaml");
        assert!(config.contains(kept) && !config.contains("[8192, "), "{args}: {config}");
    }
}

#[test]
fn a_tuners_run_is_a_workload_of_its_gemms_with_their_calls() {
    // The first two share an entry of the override file, and so a job of the run.
    let script = "7 hipblaslt-bench -m 200\n5 hipblaslt-bench -m 200 --bias_vector\n900 hipblaslt-bench -m 100";
    let machine = tune_hipblaslt::machine_with(tune_hipblaslt::library(), "7.1", script);
    machine.perfctl(tune_hipblaslt::TUNE).exits(0);
    for name in ["latest".to_owned(), quoted(&machine.runs()[0])] {
        let mut gemms = Vec::new();
        for problem in machine.plan(&format!("suite {name}")) {
            gemms.push((problem["calls"].as_u64(), problem["fields"]["m"].as_u64()));
        }
        gemms.sort_unstable();
        assert_eq!(json!(gemms), json!([[5, 200], [7, 200], [900, 100]]));
    }
    machine.perfctl("tune config latest --top 1 -o top.yaml").exits(0).logs("left out 2 sizes");
    assert!(machine.read("top.yaml").contains("Exact: [100, "));
}

#[test]
fn check_finds_the_other_kind_of_8_bit_float() {
    let machine = Sandbox::bare();
    let cases = [
        ("F8", "gfx942 --dialect lite5", "write F8N"),
        ("b8f8", "gfx942 --dialect lite5", "write B8F8N"),
        ("F8N", "gfx950 --dialect lite5", "write F8"),
        ("F8N", "gfx1201 --dialect lite5", "write F8"),
        ("F8N", "gfx942 --dialect lite4", "write F8"),
        ("F8", "gfx942 --dialect lite4", ""),
        ("F8N", "gfx942", ""),
        ("F8", "gfx950", ""),
    ];
    for (letter, options, mend) in cases {
        let types = format!(
            "DataType: {letter}, DestDataType: s, ComputeDataType: s, HighPrecisionAccumulate: true"
        );
        let config = BASE.replace("DataType: s", &types).replace(", AssertSizeEqual: [{0: 1}]", "");
        machine.write("config.yaml", config);
        let ran =
            machine.perfctl(&format!("tune check config.yaml --arch {options} --format json"));
        ran.exits(i32::from(!mend.is_empty())).prints(mend);
    }
}

#[test]
fn check_finds_a_split_that_stream_k_undoes_and_a_kernel_with_neither() {
    let machine = Sandbox::bare();
    for (forks, finding) in [
        ("StreamK: [3], GlobalSplitU: [2]", "ignores GlobalSplitU"),
        ("StreamK: [0], GlobalSplitU: [0]", "neither"),
    ] {
        machine.write("config.yaml", BASE.replace("AssertSizeEqual: [{0: 1}]", forks));
        machine
            .perfctl("tune check config.yaml --dialect lite5 --strict --format json")
            .exits(1)
            .prints(finding);
    }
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
fn the_dialect_follows_the_checkout_or_the_build_and_is_otherwise_the_current_one() {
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
    assert_eq!([dialect("--arch gfx1201"), dialect("--arch gfx906")], ["lite5", "classic"]);
    assert_eq!(dialect("--arch gfx942"), "lite5");
    machine.write("hipblaslt/tensilelite/tensilelite/__init__.py", "__version__ = version()");
    machine.script("hipblaslt/tensilelite/tensilelite/bin/Tensile", "");
    assert_eq!(dialect("--arch gfx942 --tensile hipblaslt"), "lite5");

    machine.write("six/tensilelite/Tensile/__init__.py", "__version__ = \"4.33.0\"");
    machine.script("six/tensilelite/Tensile/bin/Tensile", "");
    machine.write("six/build/release/Makefile", "");
    for library in [
        "rocm6/lib/libhipblaslt.so.0",
        "rocm7/lib/libhipblaslt.so.1.2",
        "rocm7/lib/librocblas.so.5",
        "blas/librocblas.so",
        "torch/libhipblaslt.so",
    ] {
        machine.write(library, "");
    }
    for (build, expected) in [
        ("six/build/release", "lite4"),
        ("rocm6", "lite4"),
        ("rocm7", "lite5"),
        ("blas", "classic"),
        ("rocm6 --dialect lite5", "lite5"),
    ] {
        assert_eq!(dialect(&format!("--arch gfx942 --build-dir {build}")), expected, "{build}");
    }
    assert_eq!(dialect("--arch gfx906 --build-dir rocm7"), "classic");
    let unversioned = "tune config --size 8x8x8 --type f16 --transpose NT --arch gfx942 --build-dir torch -o x.yaml";
    machine.perfctl(unversioned).exits(2).logs("give --dialect");

    let newer = BASE.replace("AssertSizeEqual: [{0: 1}]", "UseCustomMainLoopSchedule: [1]");
    machine.write("newer.yaml", newer.replace("DepthU: [8]", "GlobalReadVectorWidthA: [32]"));
    machine.perfctl("tune check newer.yaml --arch gfx950 --strict").exits(0);
    machine.perfctl("tune check newer.yaml --strict").exits(0);
    machine.perfctl("tune check newer.yaml --dialect lite4").exits(1).prints("belongs to lite5");
}

#[test]
fn ductile_gets_weighted_tiles_and_more_to_vary() {
    let args = "--size 4096x4096x4096 --type bf16 --transpose NT --arch gfx942 --backend ductile";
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
        ("--size 8x8x8 --fork DepthV=8 --dialect lite4", "`DepthU`"),
        ("--size 8x8x8 --fork DepthV=8 --dialect lite5", "did you mean `DepthU`"),
        ("--size 8x8x8 --global KernelTme=true", "did you mean `KernelTime`"),
        ("--size 8x8x8 --problem-type TransposA=true", "did you mean `TransposeA`"),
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
    machine
        .perfctl(
            "tune config -o out.yaml --size 8x8x8 --type f32 --transpose NT --fork NewThisMonth=1",
        )
        .exits(0)
        .logs("lite5 may not know");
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
