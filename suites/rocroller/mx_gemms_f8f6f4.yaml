description: Large 8-, 6- and 4-bit GEMMs in every transpose
include: [mx_gemm_32x32x64_f8f6f4, mx_gemm_16x16x128_f8f6f4]
