description: Every routine benchmark for gfx1250
include: [sgemm_gfx1250, hgemm_gfx1250, f8gemm_gfx1250, f8f6f4_gemm_gfx1250, codegen]
