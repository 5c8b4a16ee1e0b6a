description: Every routine unscaled fp8 kernel
include: [fp8_target_d2lds_mi16x16x128_pf4x1, fp8_target_d2lds_mi16x16x128_pf4x1_wgm]
