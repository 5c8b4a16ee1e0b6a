description: Small half GEMMs on the gfx950 instructions
include: [f16gemm_16x16x32, f16gemm_32x32x16]
