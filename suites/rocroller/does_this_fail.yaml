description: An unscaled fp4 kernel kept as a reproducer
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, pipelined, mi16x16x128]
    fields: {mac_m: 64, mac_n: 64, mac_k: 128, prefetchInFlight: 4}
