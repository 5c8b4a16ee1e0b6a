//! Tables and lists of sizes.

use serde_json::json;

use super::{described, read, read_as, sizes};

#[test]
fn size_lists_give_one_plan_however_they_are_saved() {
    let clean = read("m,n,k,dtype,calls\n4096,8,16,bf16,3\n1,2,3,bf16,1\n").accepted();
    assert_eq!(sizes(&clean), json!([[4096, 8, 16, 3], [1, 2, 3, 1]]));
    let utf16 = "\u{feff}M\tN\tK\tType\tCount\r\n4096\t8\t16\tBF16\t3\r\n1\t2\t3\tbf16\t1\r\n";
    let variants: [Vec<u8>; 6] = [
        "\u{feff}M;N;K;DType;Calls\r\n4.096;8;16;BF16;3\r\n;;;;\r\n1;2;3;bf16;1\r\n".into(),
        "Shapes, for hipblaslt-bench\n\n,K,N,M,calls,data type\n,16,8,\"4,096\",3,bf16\n\n,3,2,1.0,1,bf16".into(),
        "| m | n | k | precision | calls |\n|---|---|---|---|---|\n| 4096 | 8 | 16 | bf16_r | 3 |\n| 1 | 2 | 3 | bf16_r | 1 |".into(),
        "m    n  k   dtype calls\n4096 8  16  bf16  3\n1    2  3   bf16  1\n".into(),
        "m,n,k,dtype,calls\r4096,8,16,bf16,3\r1,2,3,bf16,1\r".into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for variant in variants {
        let reading = read(variant);
        assert_eq!(sizes(&reading), sizes(&clean));
        assert_eq!(described(&reading, "a_type d_type"), ["bf16_r bf16_r"; 2]);
    }
}

#[test]
fn type_columns_have_many_names_and_the_rest_follows_from_them() {
    let types = |table: &str| {
        described(&read(table).accepted(), "a_type b_type c_type d_type compute_type")
    };
    assert_eq!(types("M,N,K,Data Type\n1,2,3,float64\n"), ["f64_r f64_r f64_r f64_r f64_r"]);
    assert_eq!(
        types("m,n,k,out_dtype,in_dtype\n1,2,3,fp32,torch.half\n"),
        ["f16_r f16_r f32_r f32_r f32_r"]
    );
    assert_eq!(types("m,n,k,a_type,dtype\n1,2,3,fp8,bf16\n"), ["f8_r bf16_r bf16_r bf16_r f32_r"]);
    assert_eq!(
        types("m,n,k,D type,DType\n1,2,3,fp32,bf16\n"),
        ["bf16_r bf16_r bf16_r f32_r f32_r"]
    );
    assert_eq!(types("m,n,k,input_type\n1,2,3,int8\n"), ["i8_r i8_r i32_r i32_r i32_r"]);
}

#[test]
fn each_assumption_is_said_once() {
    let reading = read("m,n,k\n1,2,3\n4,5,6\n").accepted();
    for assumption in ["f16_r is assumed", "transposes that are not given are N"] {
        assert_eq!(reading.message.matches(assumption).count(), 1, "{}", reading.message);
    }
    read("m,n,k,dtype,layout\n1,2,3,bf16,TN\n").accepted().never_says("input:");
    read("m,n,k,dtype\n1,2,3,bf16\n4,5,6,\n").refused().says("input:3: the type is empty");
}

#[test]
fn a_column_is_understood_or_harmless_or_stops_the_table() {
    let reading =
        read("Layer name,M (tokens),N,K,bias,Time (us),TFLOPS,Notes\nup,1,2,3,yes,4.5,9,slow\n");
    assert_eq!(described(&reading.accepted(), "m bias_vector"), ["1 true"]);
    let table = "m,n,k,row major\n1,2,3,yes\n";
    read(table).refused().says("input:2: unknown column `row major`").says("--ignore 'row major'");
    read_as("input", table, "--ignore 'row major'").accepted();
    read("m,n,k,dtpye\n1,2,3,bf16\n").refused().says("did you mean `dtype`");
}

#[test]
fn a_total_is_no_gemm() {
    let rows = "name,m,n,k\nup,1,2,3\ndown,2,4,6\n";
    for total in ["Total,3,6,9", "Grand total,,,9", ",3,6,9", "Average,1.5,3,4.5"] {
        let reading =
            read(format!("{rows}{total}\n")).accepted().says("input:4: it sums up other rows");
        assert_eq!(described(&reading, "m"), ["1", "2"]);
    }
    assert_eq!(described(&read(format!("{rows}out,3,6,9\n")).accepted(), "m"), ["1", "2", "3"]);
}

#[test]
fn tables_are_found_within_markdown() {
    let page = format!(
        "# Sizes\n{}\n| **M** | N | K |\n|--:|--:|--:|\n| `1` | 2 | 3 |\n\nFrom 2 runs, on 8 GPUs.\n\n\
         | GPU | CUs | GB |\n|---|---|---|\n| 7 | 304 | 192 |\n\nMxNxK | dtype\n--- | ---\n8k x 5 x 6 | fp32\n",
        "Words.\n".repeat(60)
    );
    let reading = read(page).accepted().never_says("left out");
    assert_eq!(described(&reading, "m n k a_type"), ["1 2 3 f16_r", "8192 5 6 f32_r"]);
}

#[test]
fn a_cell_can_have_line_breaks() {
    let table = "\"Layer\nname\",m,n,k\n\"up\nproj\",1,2,3\n\ndown,4,5,6\n";
    assert_eq!(described(&read(table).accepted(), "m"), ["1", "4"]);
    read(format!("{table}out,7,,9\n")).refused().says("input:7: n is empty");
    read("m,n,k,note\n1,2,3,\"open\n4,5,6,x\n").refused().says("input:2: a quote is not closed");
}

#[test]
fn aiters_rows_are_row_major() {
    let table = "gfx,cu_num,M,N,K,bias,dtype,outdtype,scaleAB,bpreshuffle,libtype,solidx,splitK,us\n\
                 gfx950,256,1,2,3,True,torch.float8_e4m3fn,torch.bfloat16,True,False,asm,5,13,7.1\n\
                 gfx950,256,4,5,6,False,torch.bfloat16,torch.bfloat16,False,True,asm,5,13,7.1\n";
    let reading =
        read(table).accepted().says("row-major").says("input:3: its weights are preshuffled");
    let fields = "transA m n b_type d_type bias_vector scaleA splitk";
    assert_eq!(described(&reading, fields), ["T 2 1 f8_r bf16_r true scalar 0"]);

    let short = "M,N,K\n1,2,3\n";
    let plan = |name, flags| described(&read_as(name, short, flags).accepted(), "transA m a_type");
    assert_eq!(plan("bf16_untuned_gemm.csv", ""), ["T 2 bf16_r"]);
    assert_eq!(plan("sizes.csv", "--input-format aiter"), ["T 2 bf16_r"]);
    assert_eq!(plan("bf16_untuned_gemm.csv", "--input-format table"), ["N 1 f16_r"]);
    read_as("a8w8_untuned_gemm.csv", short, "").refused().says("quantises");
}

#[test]
fn yaml_and_json_lists_are_tables() {
    let lists = [
        "- {'M': 1, 'N': 2, 'K': 3, transA: T, in_dtype: bfloat16}\n",
        "# Ours\nshapes:\n  - m: 1\n    n: 2\n    k: 3\n    layout: TN\n    dtype: bf16\n",
        r#"[{"m": 1, "n": 2, "k": 3, "trans_a": true, "dtype": "bf16"}]"#,
    ];
    for list in lists {
        assert_eq!(described(&read(list).accepted(), "m n k transA d_type"), ["1 2 3 T bf16_r"]);
    }
    read("- {M: 1, N: 2, K: 3}\n- {M: 1, N: 2, K: 3, rowMajorA: T}\n")
        .refused()
        .says("input:2: unknown column `rowMajorA`");
}

#[test]
fn leading_dimensions_show_the_transposes_that_a_table_lacks() {
    let layout = |row: &str| read(format!("m,n,k,lda,ldb,dtype\n{row},bf16")).accepted();
    for (row, expected) in [
        ("64,8,32,32,32", "T N null"),
        ("64,8,32,48,8", "T T 48"),
        ("32,8,64,64,64", "T N null"),
        ("64,8,32,64,32", "N N null"),
    ] {
        let reading = layout(row).never_says("not given are N");
        assert_eq!(described(&reading, "transA transB lda"), [expected]);
    }
    layout("64,8,64,64,64").says("not given are N");
}

#[test]
fn one_column_can_hold_the_sizes_in_any_order() {
    let grid = "+---+\n| Shape (M, K, N) | TFLOPS |\n+===+\n| (8, 2, 4) | 1.5 |\n+---+\n";
    for text in [grid, "\"(M,N,K)\",us\n\"(8, 4, 2)\",3", "MxNxK (sizes)\n8x4x2"] {
        assert_eq!(described(&read(text), "m n k"), ["8 4 2"], "{text}");
    }
}

#[test]
fn sizes_that_a_program_printed_by_name_are_read() {
    let printed = "warming up\ngemm: m=8 n=4 k=2 dtype=bf16: 21.4\n{'M': 1,024, 'N': 4, 'K': 2, 'dtype': 'f32'} done";
    assert_eq!(described(&read(printed), "m n k a_type"), ["8 4 2 bf16_r", "1024 4 2 f32_r"]);
    read("m=8 n=4 k=2 sparsity=2").refused().says("input:1: unknown column `sparsity`");
    assert_eq!(described(&read("m=8 n=4 k=2\nhipblaslt-bench -m 16"), "m"), ["16"]);
}

#[test]
fn a_number_that_keeps_all_its_digits_is_read_in_any_format() {
    let reading = read("m;n;k;calls\n4.096E+03;1,280E+02;8;35,000");
    assert_eq!(super::sizes(&reading), serde_json::json!([[4096, 128, 8, 35000]]));
    read("m,n,k\n4.10E+03,1,1").refused().says("with all its digits");
}

#[test]
fn every_unknown_column_and_a_missing_size_are_named() {
    read("m,n,k,stage,ours\n1,2,3,4,5").refused().says("add --ignore stage --ignore ours");
    read("Sizes\nM;N;depth\n1;2;3").refused().says("input:2: the table has no column k");
}

#[test]
fn aiters_lines_in_a_servers_log_are_row_major_gemms() {
    let line = "(TP0) [aiter] shape is M:8, N:64, K:128 dtype='torch.bfloat16' otype='torch.float32' \
                bias=True, scaleAB=False, bpreshuffle=False, not found tuned config, using torch solution:0\n";
    let quantised =
        "[aiter] shape is M:8, N:32, K:128, not found tuned config in a8w8_tuned_gemm.csv";
    let reading =
        read(format!("INFO up\n{line}{line}{quantised}")).says("input:4: it is quantised");
    assert_eq!(described(&reading, "transA m n k d_type bias_vector"), ["T 64 8 128 f32_r true"]);
    assert_eq!(reading.problems[0].calls, None);
}
