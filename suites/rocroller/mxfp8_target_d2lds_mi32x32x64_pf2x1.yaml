description: Block-scaled fp8 target, direct to LDS, instruction 32x32x64, prefetch 2
import: _presets
problems:
  - kind: gemm
    use: [fp8_target, mi32x32x64, direct_to_lds, tile256x256x128, scales_via_lds]
