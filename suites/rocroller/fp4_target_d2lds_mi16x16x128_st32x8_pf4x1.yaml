description: fp4 target, direct to LDS, instruction 16x16x128, swizzle 32x8, prefetch 4
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, swizzled_scales, pipelined, tile128x128x256, mi16x16x128, simple_cost]
    fields: {prefetchInFlight: 4}
