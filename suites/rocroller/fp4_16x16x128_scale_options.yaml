description: fp4, instruction 16x16x128, over ways to load scales
import: _presets
problems:
  - include: fp4_target_d2lds_mi16x16x128_pf4x1_wgm
  - kind: gemm
    use: [fp4_target, swizzled_scales, pipelined, mi16x16x128, wgm, simple_cost]
    fields: {prefetchInFlight: 4, scaleSkipPermlane: PreSwizzleScale}
    sweep:
      use: [tile256x256x128, tile128x128x256]
  - include: fp4_target_d2lds_mi16x16x128_st32x8_pf2x1_wgm
  - kind: gemm
    use: [fp4_target, pretiled_scales, pipelined, mi16x16x128, wgm, simple_cost]
    fields: {mac_m: 256, mac_n: 256, mac_k: 256, tailLoops: false, scaleSkipPermlane: PreSwizzleScale}
