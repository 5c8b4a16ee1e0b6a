description: Half in every transpose, instruction 32x32x16
import: _presets
problems:
  - kind: gemm
    use: [half, wg256x1]
    fields: {mac_m: 128, mac_n: 128, wave_m: 32, wave_n: 32, wave_k: 16, M: 256, N: 256, K: 128}
    sweep:
      trans_A: [N, T]
      trans_B: [N, T]
