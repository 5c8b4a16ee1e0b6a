description: Unscaled fp8 target, direct to LDS, instruction 16x16x128, prefetch 4, mapped
import: _presets
problems:
  - kind: gemm
    use: [fp8_target, pipelined, mi16x16x128]
    fields:
      mac_m: 128
      mac_n: 128
      mac_k: 128
      prefetchInFlight: 4
      workgroupMappingDim: 1
      workgroupMappingValue: 2
