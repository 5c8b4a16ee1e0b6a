description: A float GEMM with a small output and a long K
import: _presets
problems:
  - kind: gemm
    use: [tile64, wg128x2]
    fields: {prefetch: false, M: 256, N: 256, K: 16384, trans_A: T}
