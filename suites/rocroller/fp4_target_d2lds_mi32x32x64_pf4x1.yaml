description: fp4 target, direct to LDS, instruction 32x32x64, prefetch 4
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, swizzled_scales, pipelined, tile256x256x128, mi32x32x64]
    fields: {prefetchInFlight: 4}
