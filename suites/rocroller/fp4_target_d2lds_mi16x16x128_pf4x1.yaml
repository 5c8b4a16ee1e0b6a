description: fp4 target, direct to LDS, instruction 16x16x128, prefetch 4
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, swizzled_scales, pipelined, tile256x256x128, mi16x16x128, simple_cost]
    fields: {prefetchInFlight: 4}
