description: fp4 target, over workgroup mappings
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, pipelined, single_scales, mi16x16x128, simple_cost]
    fields: {mac_m: 256, mac_n: 256, mac_k: 128, prefetchInFlight: 4}
    sweep:
      workgroupMappingDim: [0, 1]
      workgroupMappingValue: [1..49]
