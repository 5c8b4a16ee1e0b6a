description: fp4 target, direct to LDS, instruction 32x32x64, swizzle 32x8, prefetch 4
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, swizzled_scales, pipelined, tile128x128x256, mi32x32x64]
    fields: {prefetchInFlight: 4}
