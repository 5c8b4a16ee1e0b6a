description: Every routine fp4 kernel
include:
  - fp4_kernels_no_wgm
  - fp4_kernels_wgm
  - fp4_kernels_wgm_streamk
  - fp4_16x16x128_scale_options
  - fp4_32x32x64_scale_options
  - fp4_d2lds_wgts256x256x256
  - fp4_target_d2lds_mi16x16x128_st32x8_pf2x1_pretile
  - fp4_target_d2lds_mi16x16x128_st32x8_pf2x1_pad
  - test_streamk_fp4
