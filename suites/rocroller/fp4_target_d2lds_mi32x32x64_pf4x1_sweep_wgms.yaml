description: fp4 target, direct to LDS, instruction 32x32x64, prefetch 4, over workgroup mappings
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, mi32x32x64, direct_to_lds, tile256x256x128, scales_via_lds]
    sweep:
      workgroupMappingDim: [0, 1]
      workgroupMappingValue: [1..49]
