description: fp4, instruction 32x32x64, over ways to load scales
import: _presets
problems:
  - include: fp4_target_d2lds_mi32x32x64_pf4x1_wgm
  - kind: gemm
    use: [fp4_target, swizzled_scales, pipelined, mi32x32x64, wgm]
    fields: {prefetchInFlight: 4, scaleSkipPermlane: PreSwizzleScale}
    sweep:
      use: [tile256x256x128, tile128x128x256]
