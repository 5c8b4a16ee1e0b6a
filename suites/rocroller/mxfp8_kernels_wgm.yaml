description: Block-scaled fp8 kernels with workgroup mapping
include:
  - mxfp8_target_d2lds_mi32x32x64_pf2x1_wgm
  - mxfp8_target_d2lds_mi32x32x64_pf4x1_wgm
  - mxfp8_target_d2lds_mi16x16x128_pf4x1_wgm
