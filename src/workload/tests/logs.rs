//! The libraries' logs: their counts, their last lines and their wrong kinds.

use serde_json::json;

use super::{LOGGED, described, read, sizes};

const WHOLE: &str = "hipblaslt-bench --api_method c -m 64 -n 32 -k 16 --lda 16 --ldb 16 --ldc 64 --ldd 64 --stride_a 0 \
--alpha 1.000000 --transA T --a_type bf16_r --scale_type f32_r --compute_type f32_r --activation_type gelu --iters 0";

#[test]
fn a_log_cut_at_any_option_gives_no_other_gemm() {
    let rocblas = "rocblas-bench -f gemm_batched -r d -m 64 -n 32 -k 16 --alpha 1 --lda 64 --ldc 64 --batch_count 128";
    for line in [WHOLE, rocblas] {
        let first = line.find(" -m ").unwrap() + 1;
        // Each cut is in the middle of an option or of its value.
        let cuts = line.match_indices(' ').map(|(at, _)| at - 1).filter(|at| *at > first + 2);
        for at in cuts.step_by(3).chain([line.len() - 1]) {
            let reading = read(format!("{line}\n{}", &line[..at])).accepted().says("input:2: ");
            assert_eq!(sizes(&reading), json!([[64, 32, 16, 1]]), "{}", &line[..at]);
        }
    }
    let start = &WHOLE[..WHOLE.find(" --transA").unwrap()];
    read(format!("{start}\nKilled\n")).refused().says("input:1: the line is cut short");
    assert_eq!(sizes(&read(format!("{WHOLE}\n{WHOLE}")).accepted()), json!([[64, 32, 16, 2]]));
}

#[test]
fn only_uniq_c_gives_counts() {
    let calls = |leads: &[&str]| {
        let log: String = leads.iter().map(|lead| format!("{lead}{WHOLE}\n")).collect();
        sizes(&read(log).accepted())[0][3].clone()
    };
    assert_eq!(calls(&["     12 ", "   3 "]), 15);
    assert_eq!(calls(&["12345678 ", "      2 "]), 12_345_680);
    assert_eq!(calls(&["20260304 ", "  12  ", "    12\t", " 3: ", "12 job "]), 5);
    assert_eq!(calls(&["7 ", "8 ", "9 "]), 3);
}

#[test]
fn a_log_of_the_wrong_kind_names_the_variable() {
    let cases = [
        ("[2026-01-01][HIPBLASLT][7][Trace][rocblaslt_matmul] A=0x1\n", "HIPBLASLT_LOG_MASK=32"),
        ("rocblas_create_handle,atomics_allowed\nrocblas_sgemm,N,T,4,4,4,1\n", "ROCBLAS_LAYER=2"),
        ("Validator,PT_VERSION,2.9.1\n", "PYTORCH_TUNABLEOP_RECORD_UNTUNED=1"),
    ];
    for (log, variable) in cases {
        read(log).refused().says(variable);
    }
}

#[test]
fn blas_params_add_to_a_tunable_op_row() {
    let row = "GemmAndBiasTunableOp_Half_TN,tn_8_4_2_ld_2_2_8,Gemm_Hipblaslt_7,0.1,BLAS_PARAMS: - { function: matmul, \
               M: 8, N: 4, K: 2, lda: 2, stride_a: 0, alpha: 2.0, transA: t, activation: Gelu, compute_type: f32_r }\n";
    let fields = "m transA bias_vector alpha activation_type initialization";
    assert_eq!(described(&read(row).accepted(), fields), ["8 T true 2.0 gelu hpl"]);
}

#[test]
fn a_tunable_op_row_with_a_misspelt_operation_is_reported() {
    let rows = "Validator,PT_VERSION,2\nGemmTunableOp_Half_TN,tn_1_2_3\n\
                gemmtunableop_half_tn,tn_4_5_6\n\"GEMM_HALF_TN\";\"TN_7_8_9\"\n";
    let reading = read(rows).accepted().says("left out 2 lines");
    let reading = reading
        .says("input:3: `gemmtunableop_half_tn` is no operation")
        .says("input:4: `GEMM_HALF_TN`");
    assert_eq!(sizes(&reading), json!([[1, 2, 3, 1]]));
}

#[test]
fn a_log_of_both_masks_counts_each_call_once() {
    let record =
        "- { function: matmul, M: 64, N: 32, K: 16, scaleC: 1, a_type: f16_r, call_count: 2 }";
    for interface in ["c", "cpp"] {
        let line = LOGGED.replace("--api_method c", &format!("--api_method {interface}"));
        let reading = read(format!("{line}\n{line}\n{record}\n")).accepted();
        assert_eq!(sizes(&reading), json!([[64, 32, 16, 2]]));
        assert_eq!(described(&reading, "api_method"), [interface]);
    }
}

#[test]
fn a_logged_option_that_perfctl_does_not_know_is_passed_on() {
    let newer = LOGGED.replace("--scaleC", "--scaleC --tile_hint 4 --eager");
    let reading = read(format!("{LOGGED}\n{newer}\n{newer}\n")).accepted();
    assert_eq!(reading.problems[1].problem.args, ["--tile_hint", "4", "--eager"]);
    assert_ne!(reading.problems[0].problem.key, reading.problems[1].problem.key);
    assert_eq!(reading.message.matches("--tile_hint").count(), 1, "{}", reading.message);
}
