description: fp4 target
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, mi32x32x64, tile256x256x128, scales_via_lds]
    fields: {prefetchLDSFactor: 2}
