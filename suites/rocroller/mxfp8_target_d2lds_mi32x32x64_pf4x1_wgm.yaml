description: Block-scaled fp8 target, direct to LDS, instruction 32x32x64, prefetch 4, mapped
import: _presets
problems:
  - kind: gemm
    use: [fp8_target, swizzled_scales, pipelined, mi32x32x64]
    fields:
      mac_m: 128
      mac_n: 128
      mac_k: 128
      prefetchInFlight: 4
      swizzleTileSize: 64x16/64x16
      workgroupMappingDim: 1
      workgroupMappingValue: 2
