//! Tensile's configs and results as workloads.

use super::{described, read};

fn config(sizes: &str) -> String {
    format!(
        "BenchmarkProblems:
- - {{OperationType: GEMM, DataType: b, ComputeDataType: s, HighPrecisionAccumulate: true, TransposeA: true, TransposeB: false, Batched: true}}
  - BenchmarkFinalParameters:
    - ProblemSizes: [{sizes}]"
    )
}

fn results(kernel: &str) -> String {
    format!(
        "GFlops, SizeI, SizeJ, SizeK, SizeL, LDD, LDC, LDA, LDB, TotalFlops, {kernel}_MT64x64x16\n\
         0, 64, 32, 2, 16, 64, 64, 80, 32, 131072, 100\n"
    )
}

#[test]
fn a_config_gives_each_exact_size_and_each_size_of_a_range() {
    let reading = read(config("Exact: [8, 4, 1, 2], Range: [[16, 16, 32], 0, [3], [64]]"));
    assert_eq!(
        described(&reading, "transA m n batch_count k a_type"),
        ["T 8 4 1 2 bf16_r", "T 16 16 3 64 bf16_r", "T 32 32 3 64 bf16_r"]
    );
}

#[test]
fn a_size_of_another_form_is_left_out_and_too_many_are_refused() {
    read(config("Exact: [8, 4, 1, 2], Exact: {sizes: [1]}")).accepted().says("no plain Exact");
    read(config("Range: [[1, 1, 9999], [1, 1, 9999], [1], [1]]")).refused().says("past the limit");
}

#[test]
fn a_switch_in_quotes_is_not_taken_for_on() {
    let quoted = config("Exact: [8, 4, 1, 2]").replace("B: false", "B: '0'");
    read(quoted).refused().says("remove the quotes");
}

#[test]
fn results_have_the_types_in_their_kernels_names() {
    for (kernel, fields) in [
        ("Cijk_Ailk_Bjlk_SB", "N T f32_r f32_r f32_r false 80"),
        ("Cijk_Alik_Bljk_HBH", "T N f16_r f16_r f32_r false 80"),
        ("Cijk_Alik_Bljk_BSS_BH_Bias_HA_S_SAV_UserArgs", "T N bf16_r f32_r f32_r true 80"),
        ("Cijk_Alik_Bljk_F8NBS_BH_SAB", "T N f8_r bf16_r f32_r false 80"),
        ("Cijk_Alik_Bljk_S_MX_B", "T N f32_r f32_r xf32_r false 80"),
        ("Cijk_Alik_Bljk_I8II_BH", "T N i8_r i32_r i32_r false 80"),
    ] {
        let reading = read(results(kernel)).accepted();
        assert_eq!(
            described(&reading, "transA transB a_type d_type compute_type bias_vector lda"),
            [fields]
        );
    }
    read(results("Cijk_Alik_Bljk_HHS_BH_GG")).refused().says("are not known");
}

#[test]
fn results_are_read_by_their_headings_as_a_spreadsheet_saves_them() {
    let saved = "Run 7;;\r\n\"Cijk_Ailk_Bljk_SB_MT8\";SizeL;SizeK;SizeJ;SizeI;TotalFlops\r\n;;;;;\r\n5;16;1;32;64;65536\r\n";
    assert_eq!(described(&read(saved), "m n k"), ["64 32 16"]);
}
