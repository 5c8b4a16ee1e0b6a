description: fp4 target, direct to LDS, instruction 16x16x128, prefetch 4, with and without mapping
include:
  - fp4_target_d2lds_mi16x16x128_pf4x1
  - fp4_target_d2lds_mi16x16x128_st32x8_pf4x1
  - fp4_target_d2lds_mi16x16x128_pf4x1_wgm
