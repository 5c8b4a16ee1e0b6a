//! The rows of clients' output and of tuning files.

use serde_json::json;

use super::{described, read, read_as, sizes};

const HEADER: &str = "transA,transB,m,n,k,a_type,d_type,compute_type,hipblaslt-Gflops,us";
const AMAX: &str = "[amax]:function,m,n,type,dtype,us\namax,16,8,f16_r,f32_r,2.5\n";

#[test]
fn a_tuning_files_second_spelling_of_a_row_is_no_problem() {
    let rows = ["f32_r", "f32_f16_r"]
        .map(|compute| format!("{HEADER}\nN,N,1,2,3,f16_r,f16_r,{compute},5,7\n"));
    assert_eq!(sizes(&read(rows.concat())), json!([[1, 2, 3, 1]]));
}

#[test]
fn a_row_that_is_cut_short_is_reported() {
    let reading = read(format!("{HEADER}\nN,N,1,2,3,f16_r,f16_r,f32_r,5,7\nN,N,4,5\n"));
    assert_eq!(described(&reading.says("input:3: the row has 4 of 10 columns"), "m"), ["1"]);
}

#[test]
fn an_unknown_column_stops_a_row_until_it_is_ignored() {
    let text =
        format!("{}\nN,N,1,2,3,2,f16_r,f16_r,f32_r,5,7\n", HEADER.replace(",k,", ",k,sparsity,"));
    read(&text).refused().says("unknown column `sparsity`");
    assert_eq!(sizes(&read_as("input", text, "--ignore sparsity")), json!([[1, 2, 3, 1]]));
}

#[test]
fn the_output_of_the_amax_client_counts_once_beside_its_command() {
    assert_eq!(described(&read(AMAX), "m n type"), ["16 8 f16_r"]);
    let reading = read(format!("$ hipblaslt-bench-extop-amax --m 16 --n 8 --type H\n{AMAX}"));
    assert_eq!(Vec::from_iter(reading.problems.iter().map(|found| found.calls)), [Some(1)]);
}

#[test]
fn a_row_of_rocblas_has_the_types_of_the_command_above_it() {
    let output = "transA,transB,M,N,K,alpha,lda,beta,ldb,ldc,rocblas-Gflops,us\nN,N,8,4,2,1,8,0,2,8, 5, 20\n";
    read(output).refused().says("prints no types");
    let command =
        |precision| format!("$ rocblas-bench -f gemm -r {precision} -m 8 -n 4 -k 2\n{output}");
    let reading = read(command("d") + &command("s")).never_says("left out");
    assert_eq!(described(&reading, "a_type"), ["f64_r", "f32_r"]);
}

#[test]
fn rocblas_takes_rows_of_both_forms_under_one_header() {
    let file = "transA,transB,M,N,batch_count,K,alpha,beta,lda,ldb,ldc,input_type,output_type,compute_type,solution_index
N,T,8,4,1,2,1,0,8,4,8,f32_r,f32_r,f32_r,7
N,T,8,4,3,2,1,0,8,4,8,99,8,32,f32_r,f32_r,f32_r,7
";
    assert_eq!(described(&read(file), "batch_count stride_a"), ["1 null", "3 99"]);
}

#[test]
fn the_newest_tunableop_keys_are_read() {
    let rows = "GemmAndBiasTunableOp_Half_TN,tn_8_4_2_ld_2_2_8_act_GELU
GemmTunableOp_Half_TN,tn_8_*_2_ld_2_2_8,Gemm_Hipblaslt_7,0.1
ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_Half_TN,tn_8_4_2_ld_2_2_8_rw_0_bias_None_swz_1_0
ScaledGemmTunableOp_Float4_e2m1fn_x2_Float4_e2m1fn_x2_Half_TN,tn_8_4_2_ld_2_2_8_rw_0_bias_Half";
    assert_eq!(
        super::described(
            &read(rows).never_says("left out"),
            "a_type scaleA scaleB bias_vector activation_type"
        ),
        [
            "f16_r none none true gelu",
            "f8_r block_preswizzled block false none",
            "f4_r block block true none"
        ]
    );
}

#[test]
fn a_tunableop_time_may_have_a_decimal_comma() {
    for time in ["1.5", "1,5", "\"1,5\";;"] {
        let row = format!("GemmTunableOp_Half_TN;tn_8_4_2;Default;{time}");
        let found = crate::clients::tunable_op::problem(&row, &Default::default()).unwrap();
        assert_eq!(found.times[0].ns, 1.5e6);
    }
}
