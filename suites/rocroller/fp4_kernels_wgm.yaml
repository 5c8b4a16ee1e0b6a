description: fp4 kernels with workgroup mapping
include:
  - fp4_target_d2lds_mi32x32x64_pf2x1_wgm
  - fp4_target_d2lds_mi32x32x64_pf4x1_wgm
  - fp4_target_d2lds_mi16x16x128_pf4x1_wgm
  - fp4_single_scale_target_d2lds_mi16x16x128_pf4x1_wgm
