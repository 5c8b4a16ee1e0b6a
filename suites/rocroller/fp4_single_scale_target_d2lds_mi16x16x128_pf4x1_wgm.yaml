description: fp4 target with single scales, direct to LDS, instruction 16x16x128, prefetch 4, mapped
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, pipelined, single_scales, mi16x16x128, wgm, simple_cost]
    fields: {mac_m: 256, mac_n: 256, mac_k: 128, prefetchInFlight: 4}
