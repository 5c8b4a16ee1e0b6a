description: fp4 target, direct to LDS, instruction 32x32x64, prefetch 4, mapped
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, swizzled_scales, pipelined, mi32x32x64, wgm]
    fields: {prefetchInFlight: 4}
    sweep:
      use: [tile256x256x128, tile128x128x256]
