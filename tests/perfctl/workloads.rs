//! Workloads as the commands take them. The readers have unit tests of their own.

use std::io::Write;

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
        Ran::from(run.env("HIPBLASLT_TUNING_FILE", "tuning.txt")).exits(0).prints("share").stdout;
    assert!(table.find("4096x4096x4096").unwrap() < table.find("64x32x16").unwrap(), "{table}");
    assert!(machine.calls().iter().all(|call| !call.env.contains_key("HIPBLASLT_TUNING_FILE")));

    machine.perfctl("suite app.log --write-suite app.yaml").exits(0);
    assert_eq!(machine.plan("suite app.yaml"), machine.plan("suite app.log"));
    machine.perfctl("suite app.log --write-suite ./app.log").exits(2).logs("is an input");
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
        .logs("notes.md")
        .logs("ignoring the unknown key `Q`");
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
fn a_name_for_several_types_fills_only_those_not_given() {
    let machine = Sandbox::bare();
    let ran = machine.perfctl("run matmul 8kx2x3 b_type=float8_e5m2 in_dtype=fp8 dtype=torch.bfloat16 --dry-run --format json");
    assert_eq!(described(&ran.exits(0), "m a_type b_type d_type"), ["8192 f8_r bf8_r bf16_r"]);
}

#[test]
fn a_log_can_be_gzipped_and_its_format_named() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(format!("{LOGGED}\n").as_bytes()).unwrap();
    assert_eq!(sizes(&read(packer.finish().unwrap()).exits(0)), json!([[64, 32, 16, 1]]));
    let like_a_suite = format!("include: headers\n{LOGGED}\n");
    read(&like_a_suite).exits(2);
    read_as("input", like_a_suite, "--input-format log").exits(0);
}

#[test]
fn nothing_is_run() {
    let machine = Sandbox::bare();
    machine.write(
        "run.sh",
        "touch a; x=$(touch b); eval 'touch c'; echo > d; hipblaslt-bench -m 1 > e\n",
    );
    machine.perfctl("suite run.sh --dry-run").exits(0);
    assert!(["a", "b", "c", "d", "e"].iter().all(|file| !machine.path(file).exists()));
}

#[test]
fn a_workbook_is_refused() {
    read("PK\x03\x04").exits(2).logs("save the sheet as CSV");
}
