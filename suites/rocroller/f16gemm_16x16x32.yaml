description: Half in every transpose, instruction 16x16x32
import: _presets
problems:
  - kind: gemm
    use: [half, mi16x16x32, wg256x1]
    fields: {mac_m: 64, mac_n: 64, mac_k: 32, M: 128, N: 128, K: 256}
    sweep:
      trans_A: [N, T]
      trans_B: [N, T]
