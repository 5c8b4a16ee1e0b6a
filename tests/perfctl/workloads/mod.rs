//! Scripts, logs and size lists, as people really save them.

mod logs;
mod pasted;
mod rocblas;
mod scripts;
mod tables;
mod traces;

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox};

const LOGGED: &str = "hipblaslt-bench --api_method c -m 64 -n 32 -k 16 --lda 64 --ldb 16  --stride_a 0 --scale_type f32_r \
--scaleC --alphai 0.000000 --algo_method index --solution_index -7 --any_stride --rotating 0 --cold_iters 0 --iters 0 ";

/// Each problem as `[m, n, k, calls]`.
fn sizes(ran: &Ran) -> Value {
    let size = |problem: &Value| {
        json!([
            problem["fields"]["m"],
            problem["fields"]["n"],
            problem["fields"]["k"],
            problem["calls"]
        ])
    };
    ran.list("problems").iter().map(size).collect()
}

/// Each problem as the values of some fields, such as `m n a_type`, with a space between them.
fn described(ran: &Ran, fields: &str) -> Vec<String> {
    let describe = |problem: &Value| {
        let text = |name| problem["fields"][name].to_string().replace('"', "");
        fields.split(' ').map(text).collect::<Vec<_>>().join(" ")
    };
    ran.list("problems").iter().map(describe).collect()
}

fn read(content: impl AsRef<[u8]>) -> Ran {
    read_as("input", content, "")
}

fn read_as(name: &str, content: impl AsRef<[u8]>, flags: &str) -> Ran {
    let machine = Sandbox::bare();
    machine.write(name, content);
    machine.perfctl(&format!("suite {name} --dry-run --format json {flags}"))
}

#[test]
fn logged_calls_add_up_and_get_iterations_of_their_own() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let record = "- { function: matmul, M: 64, N: 32, K: 16, : , : , scaleC: 1, a_type: f16_r, compute_type: c_f32_r, call_count: 100 }";
    let log = format!(
        "step 1 -m 5 -n 5\n[rank3]: {LOGGED}\n     20 {LOGGED}\r\n1766000000 {LOGGED}\n3: {record}\nhipblaslt-bench -m 4096 -n 4096 -k 4096"
    );
    let file = std::fs::File::open(machine.write("app.log", log)).unwrap();
    let ran = Ran::from(machine.command("suite - --dry-run --format json").stdin(file)).exits(0);
    assert_eq!(sizes(&ran), json!([[64, 32, 16, 100], [4096, 4096, 4096, 1]]));
    let fields = &ran.list("problems")[0]["fields"];
    assert_eq!([&fields["iters"], &fields["solution_index"]], [&json!(1000), &Value::Null]);
    assert_eq!(
        machine.plan("suite app.log --keep-solution-index")[0]["fields"]["solution_index"],
        -7
    );

    let mut run = machine.command("suite app.log --build-dir build --quick");
    let table =
        Ran::from(run.env("HIPBLASLT_TUNING_FILE", "tuning.txt")).exits(0).says("share").stdout;
    assert!(table.find("4096x4096x4096").unwrap() < table.find("64x32x16").unwrap(), "{table}");
    assert!(machine.calls().iter().all(|call| !call.env.contains_key("HIPBLASLT_TUNING_FILE")));

    machine.perfctl("suite app.log --write-suite app.yaml").exits(0);
    assert_eq!(machine.plan("suite app.yaml"), machine.plan("suite app.log"));
    machine.perfctl("suite app.log --write-suite ./app.log").exits(2).says("is an input");
}

#[test]
fn an_ambiguous_or_empty_input_names_the_cause() {
    let cases = [
        ("1024,1024,1,1024\n", "add a first row"),
        ("m,n,k\n4,096,8,16\n", "input:2: the row has more cells"),
        ("m;n;k\n4.000;8;16\n", "may be 4 or 4000"),
        ("m,n,k\n4,,16\n", "input:2: n is empty"),
        ("m,n,k\n1.05E+06,1,1\n", "whole number"),
        ("m,n,k\n#REF!,1,1\n1,1,1\n", "input:2: m: expected a whole number"),
        ("Tests:\r- function: matmul\r  a_type: f16_r\r  M: 4\r  K:\r", "input:2: K has no value"),
        ("N,T,,4,1,2,1,0,8,4,8,bf16_r,f32_r,f32_r,-7\n", "input:1: M is empty"),
        ("m,n,k,M\n1,1,1,1\n", "two columns give m"),
        ("nothing to see\n", "holds no problems"),
        ("hipblaslt-bench --grouped_gemm -m 1 -m two\n", "input:1: m: expected a whole number"),
        ("Tests:\n- function: {matmul: *half}\n", "input:2: not valid YAML"),
        ("PK\x03\x04", "save the sheet as CSV"),
    ];
    for (content, cause) in cases {
        read(content).exits(2).says(cause);
    }
}

#[test]
fn a_tunable_op_row_with_a_misspelt_operation_is_reported() {
    let rows = "Validator,PT_VERSION,2\nGemmTunableOp_Half_TN,tn_1_2_3\n\
                gemmtunableop_half_tn,tn_4_5_6\n\"GEMM_HALF_TN\";\"TN_7_8_9\"\n";
    let ran = read(rows).exits(0).says("left out 2 lines");
    let ran = ran
        .says("input:3: `gemmtunableop_half_tn` is no operation")
        .says("input:4: `GEMM_HALF_TN`");
    assert_eq!(sizes(&ran), json!([[1, 2, 3, 1]]));
}

#[test]
fn a_folder_is_its_files_in_order() {
    let machine = Sandbox::bare();
    machine.write("in/a.csv", "Validator,PT_VERSION,2\nScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e4m3fnuz_Half_TN,tn_1_2_3_ld_3_3_1_rw_1_bias_Half\n");
    machine.write("types.yaml", "Types:\n- &half {a_type: f16_r}\n");
    machine.write(
        "in/b.yaml",
        "include: ../types.yaml\n- {function: matmul, <<: *half, M: 2..4..2, N: [5], Q: 1}\n",
    );
    machine.write("in/c.txt", "Matmul(m=7)\n");
    machine.write("in/d.yaml", "problems: [{kind: matmul, fields: {m: 8, n: 128, k: 128}}]");
    machine.write("in/e.sh", "hipblaslt-bench --yaml b.yaml");
    machine.write("in/notes.md", "Some words.");
    let ran = machine
        .perfctl("suite in --dry-run --format json")
        .exits(0)
        .says("notes.md")
        .says("ignoring the unknown key `Q`");
    assert_eq!(
        sizes(&ran),
        json!([[1, 2, 3, 1], [2, 5, 128, 1], [4, 5, 128, 1], [7, 128, 128, 1], [8, 128, 128, 1]])
    );
    let scaled = &ran.list("problems")[0]["fields"];
    assert_eq!(
        [&scaled["a_type"], &scaled["scaleA"], &scaled["bias_type"]],
        ["f8_fnuz_r", "vector", "f16_r"]
    );
}

#[test]
fn a_log_of_both_masks_counts_each_call_once() {
    let record =
        "- { function: matmul, M: 64, N: 32, K: 16, scaleC: 1, a_type: f16_r, call_count: 2 }";
    for interface in ["c", "cpp"] {
        let line = LOGGED.replace("--api_method c", &format!("--api_method {interface}"));
        let ran = read(format!("{line}\n{line}\n{record}\n")).exits(0);
        assert_eq!(sizes(&ran), json!([[64, 32, 16, 2]]));
        assert_eq!(ran.list("problems")[0]["fields"]["api_method"], interface);
    }
}

#[test]
fn a_logged_option_that_perfctl_does_not_know_is_passed_on() {
    let newer = LOGGED.replace("--scaleC", "--scaleC --tile_hint 4 --eager");
    let ran = read(format!("{LOGGED}\n{newer}\n{newer}\n")).exits(0);
    let problems = ran.list("problems");
    assert!(problems[1]["argv"].to_string().ends_with(r#""--tile_hint","4","--eager"]"#));
    assert_ne!(problems[0]["key"], problems[1]["key"]);
    assert_eq!(ran.stderr.matches("--tile_hint").count(), 1, "{ran}");
}

#[test]
fn use_ext_selects_the_interface_in_yaml() {
    let cases = [
        ("api_method: 2", "c"),
        ("use_ext: 1", "mix"),
        ("use_ext: 1, use_ext_setproblem: 1", "cpp"),
    ];
    for (keys, interface) in cases {
        let ran =
            read(format!("Tests:\n- {{function: matmul, a_type: f16_r, M: 4, {keys}}}\n")).exits(0);
        assert_eq!(ran.list("problems")[0]["fields"]["api_method"], interface);
    }
}

#[test]
fn only_counts_that_the_user_wrote_are_kept_from_being_measured_by_time() {
    let counted = LOGGED.replace("--iters 0", "--iters 50");
    let cases = [
        ("app.log", LOGGED, true),
        ("app.log", &counted, true),
        ("app.log", "- { function: matmul, M: 8, a_type: f16_r, iters: 50, call_count: 1 }", true),
        ("app.log", "./rocblas-bench -f gemm -m 8", true),
        ("app.csv", "GemmTunableOp_Half_TN,tn_1_2_3", true),
        ("sizes.csv", "m,n,k\n1,2,3", true),
        ("trace.json", &traces::one_gemm(), true),
        ("sizes.csv", "m,n,k,iters\n1,2,3,50", false),
        ("suite.yaml", "problems: [{kind: matmul}]", true),
        ("suite.yaml", "problems: [{kind: matmul, fields: {i: 10}}]", false),
        ("suite.yaml", "problems: [{kind: matmul, sweep: {cold_iters: [2]}}]", false),
        ("suite.yaml", "problems: [{kind: matmul, args: --iters 10}]", false),
        ("run.sh", "hipblaslt-bench -m 8 -i 50", false),
        ("run.sh", "rocblas-bench -f gemm -m 8 -i 50", false),
        ("run.sh", &counted, false),
        ("tests.yaml", "- {function: matmul, M: 8, a_type: f16_r, iters: 50}", false),
    ];
    for (name, content, by_time) in cases {
        let machine = Sandbox::with_gpus(&["gfx942"]);
        machine.write(name, format!("{content}\n"));
        machine.perfctl(&format!("suite {name} --build-dir build --library hipblaslt")).exits(0);
        let manifest = crate::support::read_json(&machine.runs()[0].join("run.json"));
        assert_eq!(manifest["plan"][0]["by_time"] == true, by_time, "{content}");
    }
}

#[test]
fn a_misspelt_key_stops_a_test_and_an_unknown_one_stops_a_logged_call() {
    read("Tests:\n- {function: matmul, a_type: f16_r, M: 4, trnsA: T}\n")
        .exits(2)
        .says("did you mean `transA`");
    let record = "- { function: matmul, M: 4, a_type: f16_r, fused_norm: 1, call_count: 1 }\n";
    read(record).exits(2).says("input:1: unknown key `fused_norm`");
    read_as("input", record, "--ignore fused_norm").exits(0);
    read(record.replace("norm: 1", "norm: 0")).exits(0).says("`fused_norm`, which is off");
}

#[test]
fn a_name_for_several_types_fills_only_those_not_given() {
    let machine = Sandbox::bare();
    let ran = machine.perfctl("run matmul 8kx2x3 b_type=float8_e5m2 in_dtype=fp8 dtype=torch.bfloat16 --dry-run --format json");
    assert_eq!(described(&ran.exits(0), "m a_type b_type d_type"), ["8192 f8_r bf8_r bf16_r"]);
}
