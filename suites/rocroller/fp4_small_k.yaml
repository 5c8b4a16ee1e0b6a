description: fp4 with a K of 256
import: _presets
problems:
  - kind: gemm
    use: [pretiled_scales, fp4_target, pipelined, mi16x16x128, tile128x128x256, wgm, simple_cost]
    fields: {K: 256}
