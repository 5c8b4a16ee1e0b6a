description: Every pair of 8-, 6- and 4-bit inputs
include: [gemm_mixed_16x16x128_f8f6f4, gemm_mixed_32x32x64_f8f6f4]
