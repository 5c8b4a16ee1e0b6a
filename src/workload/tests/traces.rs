//! Traces of PyTorch's profiler.

use serde_json::{Value, json};

use super::{described, read, sizes};

const BF16: &str = "c10::BFloat16";

/// Each input is `[type, dims, strides]` or a scalar's text. It starts at 10 times its id.
fn operator(id: u32, name: &str, inputs: Value) -> Value {
    let inputs = inputs.as_array().unwrap();
    let column = |index: usize, for_scalar: Value| -> Value {
        inputs.iter().map(|input| input.get(index).unwrap_or(&for_scalar).clone()).collect()
    };
    let scalars: Value = inputs.iter().map(|input| input.as_str().unwrap_or_default()).collect();
    json!({"ph": "X", "cat": "cpu_op", "name": name, "pid": 1, "tid": 1, "ts": 10 * id, "dur": 5, "args": {
        "External id": id, "Input type": column(0, "Scalar".into()), "Input Dims": column(1, json!([])),
        "Input Strides": column(2, json!([])), "Concrete Inputs": scalars,
    }})
}

fn linear(id: u32, name: &str, data_type: &str) -> Value {
    operator(id, name, json!([[data_type, [2, 3], [3, 1]], [data_type, [3, 4], [1, 3]]]))
}

fn kernel(name: &str, us: u32, args: Value) -> Value {
    json!({"ph": "X", "cat": "kernel", "name": name, "dur": us, "args": args})
}

fn trace(events: &[Value]) -> String {
    json!({"schemaVersion": 1, "traceEvents": events, "traceName": "step"}).to_string()
}

pub fn one_gemm() -> String {
    trace(&[linear(1, "aten::mm", BF16)])
}

#[test]
fn operators_become_gemms_in_blas_terms() {
    let x = json!([BF16, [2, 3], [3, 1]]);
    let y = json!([BF16, [3, 4], [4, 1]]);
    let bias = json!([BF16, [4], [1]]);
    let addend = json!([BF16, [2, 4], [4, 1]]);
    let f8 = |dims, strides| json!(["c10::Float8_e4m3fnuz", dims, strides]);
    let per_row = json!(["float", [2, 1], [1, 1]]);
    let per_tensor = json!(["float", [], []]);
    let cases = [
        ("mm", json!([x, y]), "transA transB m n k", "N N 4 2 3"),
        (
            "mm",
            json!([[BF16, [2, 3], [1, 8]], [BF16, [3, 4], [1, 3]]]),
            "transA transB ldb",
            "T T 8",
        ),
        ("mm", json!([[BF16, [2, 3], [0, 0]], y]), "transB ldb", "N null"),
        ("mm", json!([x, y, [BF16, [2, 4], [1, 2]]]), "transA transB m n", "T T 2 4"),
        ("mm", json!([x, y, "6"]), "a_type d_type", "bf16_r f32_r"),
        ("addmm", json!([bias, x, y, "1", "1"]), "bias_vector beta", "true 0.0"),
        ("addmm", json!([addend, x, y, "0.5", "2"]), "bias_vector beta alpha", "false 0.5 2.0"),
        ("_addmm_activation", json!([bias, x, y, "1", "1", "True"]), "activation_type", "gelu"),
        (
            "bmm",
            json!([[BF16, [5, 2, 3], [6, 3, 1]], [BF16, [5, 3, 4], [0, 4, 1]]]),
            "batch_count stride_a stride_b",
            "5 0 6",
        ),
        (
            "_scaled_mm",
            json!([f8([2, 3], [3, 1]), f8([3, 4], [1, 3]), per_row, per_tensor, "", "", "15"]),
            "a_type d_type scaleA scaleB",
            "f8_fnuz_r bf16_r scalar vector",
        ),
    ];
    for (name, inputs, fields, values) in cases {
        let reading = read(trace(&[operator(1, &format!("aten::{name}"), inputs)])).accepted();
        assert_eq!(described(&reading, fields), [values], "{name}");
    }
}

#[test]
fn a_gemm_counts_once_however_many_operators_enclose_it() {
    let mut before_autocast = linear(1, "aten::mm", "float");
    before_autocast["dur"] = 8.into();
    let events = [
        linear(1, "aten::matmul", BF16),
        before_autocast,
        linear(1, "aten::mm", BF16),
        linear(2, "aten::mm", BF16),
    ];
    let reading = read(trace(&events)).accepted();
    assert_eq!(sizes(&reading), json!([[4, 2, 3, 2]]));
    assert_eq!(described(&reading, "a_type transA"), ["bf16_r T"]);
}

#[test]
fn the_share_of_gemm_time_without_a_shape_is_reported() {
    let replayed = kernel("Cijk_Alik_Bljk", 30, json!({"correlation": 8}));
    let events = [
        linear(1, "aten::mm", BF16),
        json!({"cat": "cuda_runtime", "args": {"External id": 1, "correlation": 7}}),
        kernel("Cijk_Alik_Bljk", 4, json!({"External id": 1})),
        kernel("Cijk_Alik_Bljk", 6, json!({"correlation": 7})),
        kernel("softmax", 500, json!({})),
        replayed.clone(),
    ];
    read(trace(&events)).accepted().says("75.0% of its GEMM time, in 1 kernel, has no shape");
    read(trace(&[replayed])).refused().says("100.0% of its GEMM time");
}

#[test]
fn a_trace_without_shapes_or_without_its_end_names_the_cause() {
    read(trace(&[operator(1, "aten::mm", json!([]))])).refused().says("record_shapes=True");
    let whole = one_gemm();
    read(&whole[..whole.len() - 30]).refused().says("is not a whole trace");
}

/// Each GEMM is an `aten::mm` of some rows, whose kernel takes some microseconds.
fn timed_trace(gemms: &[(u64, u64)]) -> String {
    let mut events = Vec::new();
    for (id, (rows, us)) in gemms.iter().enumerate() {
        let args = serde_json::json!({
            "External id": id, "Input Dims": [[rows, 64], [64, 64]], "Input Strides": [[64, 1], [64, 1]],
            "Input type": ["c10::Half", "c10::Half"],
        });
        events.push(serde_json::json!({"ph": "X", "cat": "cpu_op", "name": "aten::mm", "ts": id, "args": args}));
        events.push(serde_json::json!({"cat": "kernel", "name": "Cijk_A", "dur": us, "args": {"External id": id}}));
    }
    serde_json::json!({"traceEvents": events}).to_string()
}

#[test]
fn a_gemm_that_was_far_slower_than_a_larger_one_is_pointed_out() {
    read(timed_trace(&[(500, 900), (512, 40)])).says("64x500x64 took 900 µs a call");
    read(timed_trace(&[(50_000, 900), (512, 40)])).accepted().never_says("took");
}

#[test]
fn tracelens_sheet_has_row_major_sizes() {
    let sheet = "name,param: M,param: N,param: K,param: bias,param: stride_A,param: stride_B,param: dtype_A_B,name_count
aten::addmm,8,96,160,True,\"(160, 1)\",\"(1, 160)\",\"('c10::BFloat16', 'c10::BFloat16')\",14
aiter::gemm_a8w8,8,96,160,False,,,,2";
    let reading = read(sheet).says("input:3: aiter::gemm_a8w8 is not");
    assert_eq!(
        super::described(&reading, "transA m n k a_type bias_vector"),
        ["T 96 8 160 bf16_r true"]
    );
    assert_eq!(reading.problems[0].calls, Some(14));
}

#[test]
fn an_id_that_a_tool_rewrote_still_ties_a_kernel_to_its_operator() {
    let trace = timed_trace(&[(500, 900), (512, 40)]).replacen("id\":0", "id\":\"0\"", 1);
    read(trace.replacen("id\":1", "id\":1.0", 1)).says("took 900").never_says("no shape");
}
