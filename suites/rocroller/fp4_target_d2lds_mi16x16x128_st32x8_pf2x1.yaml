description: fp4 target, direct to LDS, instruction 16x16x128, swizzle 32x8, prefetch 2
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, pretiled_scales, pipelined, mi16x16x128, simple_cost]
    fields: {mac_m: 256, mac_n: 256, mac_k: 256, tailLoops: false}
