//! The libraries' logs: their counts, their last lines and their wrong kinds.

use std::io::Write;

use serde_json::json;

use super::{described, read, read_as, sizes};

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
            let ran = read(format!("{line}\n{}", &line[..at])).exits(0).says("input:2: ");
            assert_eq!(sizes(&ran), json!([[64, 32, 16, 1]]), "{}", &line[..at]);
        }
    }
    let start = &WHOLE[..WHOLE.find(" --transA").unwrap()];
    read(format!("{start}\nKilled\n")).exits(2).says("input:1: the line is cut short");
    assert_eq!(sizes(&read(format!("{WHOLE}\n{WHOLE}")).exits(0)), json!([[64, 32, 16, 2]]));
}

#[test]
fn only_uniq_c_gives_counts() {
    let calls = |leads: &[&str]| {
        let log: String = leads.iter().map(|lead| format!("{lead}{WHOLE}\n")).collect();
        sizes(&read(log).exits(0))[0][3].clone()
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
        read(log).exits(2).says(variable);
    }
}

#[test]
fn a_log_can_be_gzipped_and_its_format_named() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(format!("{WHOLE}\n").as_bytes()).unwrap();
    assert_eq!(sizes(&read(packer.finish().unwrap()).exits(0)), json!([[64, 32, 16, 1]]));
    let like_a_suite = format!("include: headers\n{WHOLE}\n");
    read(&like_a_suite).exits(2);
    read_as("input", like_a_suite, "--input-format log").exits(0);
}

#[test]
fn blas_params_add_to_a_tunable_op_row() {
    let row = "GemmAndBiasTunableOp_Half_TN,tn_8_4_2_ld_2_2_8,Gemm_Hipblaslt_7,0.1,BLAS_PARAMS: - { function: matmul, \
               M: 8, N: 4, K: 2, lda: 2, stride_a: 0, alpha: 2.0, transA: t, activation: Gelu, compute_type: f32_r }\n";
    let fields = "m transA bias_vector alpha activation_type initialization";
    assert_eq!(described(&read(row).exits(0), fields), ["8 T true 2.0 gelu hpl"]);
}
