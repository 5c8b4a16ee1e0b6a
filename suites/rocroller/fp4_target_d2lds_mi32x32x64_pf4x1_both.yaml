description: fp4 target, direct to LDS, instruction 32x32x64, prefetch 4, with and without mapping
include:
  - fp4_target_d2lds_mi32x32x64_pf4x1
  - fp4_target_d2lds_mi32x32x64_st32x8_pf4x1
  - fp4_target_d2lds_mi32x32x64_pf4x1_wgm
