description: Every pair of 8-, 6- and 4-bit inputs, instruction 16x16x128
import: _presets
problems:
  - kind: gemm
    use: [mi16x16x128, wg256x1]
    fields: {mac_m: 64, mac_n: 64, mac_k: 128, M: 256, N: 256, K: 512, trans_A: T}
    sweep:
      type_A: [fp8, bf8, fp6, bf6, fp4]
      type_B: [fp8, bf8, fp6, bf6, fp4]
