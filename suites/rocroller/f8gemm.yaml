description: One fp8 GEMM
import: _presets
problems:
  - kind: gemm
    use: [fp8_float, wg256x1]
    fields: {mac_m: 64, mac_k: 64}
