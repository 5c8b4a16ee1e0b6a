description: Block-scaled fp8 target, over workgroup mappings
import: _presets
problems:
  - kind: gemm
    use: [fp8_target, pipelined, mi16x16x128]
    fields: {mac_m: 128, mac_n: 128, mac_k: 128, prefetchInFlight: 4}
    sweep:
      workgroupMappingDim: [0, 1]
      workgroupMappingValue: [1..8]
