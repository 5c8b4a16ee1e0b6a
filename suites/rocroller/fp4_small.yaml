description: fp4 at 256x256x256
import: _presets
problems:
  - kind: gemm
    use: [pretiled_scales, fp4_target, pipelined, mi16x16x128, tile128x128x256, wgm, simple_cost]
    fields: {M: 256, N: 256, K: 256}
