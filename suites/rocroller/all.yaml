description: Every routine rocRoller benchmark for the GPU
problems:
  - arch: gfx120*
    include: all_gfx120X
  - arch: gfx125*
    include: all_gfx1250
  - arch: gfx95*
    include: [fp4_kernels, fp8_kernels, mxfp8_kernels, mx_gemms_f8f6f4]
  - arch: ["!gfx120*", "!gfx125*"]
    include: [sgemm, hgemm, hgemm_no_store_LDS, streamk, streamk_sweep, scalar_is_zero, smallMN_largeK_fp32, codegen]
