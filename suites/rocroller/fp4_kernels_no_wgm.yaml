description: fp4 kernels without workgroup mapping
include:
  - fp4_target
  - fp4_target_d2lds_mi32x32x64_pf2x1
  - fp4_target_d2lds_mi32x32x64_pf4x1
  - fp4_target_d2lds_mi32x32x64_st32x8_pf4x1
  - fp4_target_d2lds_mi16x16x128_pf4x1
  - fp4_target_d2lds_mi16x16x128_st32x8_pf4x1
  - fp4_small
  - fp4_small_k
