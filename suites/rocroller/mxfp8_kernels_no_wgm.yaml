description: Block-scaled fp8 kernels without workgroup mapping
include:
  - mxfp8_target_128x256
  - mxfp8_target_256x128
  - mxfp8_target_d2lds_mi32x32x64_pf2x1
  - mxfp8_target_d2lds_mi32x32x64_pf4x1
  - mxfp8_target_d2lds_mi16x16x128_pf4x1
