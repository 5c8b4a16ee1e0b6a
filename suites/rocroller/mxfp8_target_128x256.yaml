description: Block-scaled fp8 target, tile 128x256
import: _presets
problems:
  - kind: gemm
    use: [fp8_target, scales_via_lds, mi16x16x128, tile128x256]
    fields: {mac_k: 128, prefetchLDSFactor: 2}
