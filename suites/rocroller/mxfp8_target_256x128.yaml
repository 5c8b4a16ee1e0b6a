description: Block-scaled fp8 target, tile 256x128
import: _presets
problems:
  - kind: gemm
    use: [fp8_target, scales_via_lds, mi16x16x128]
    fields: {mac_m: 256, mac_n: 128, mac_k: 128, prefetchLDSFactor: 2}
