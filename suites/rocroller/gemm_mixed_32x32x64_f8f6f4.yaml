description: Every pair of 8-, 6- and 4-bit inputs, instruction 32x32x64
import: _presets
problems:
  - kind: gemm
    use: [mi32x32x64, wg256x1]
    fields: {mac_m: 128, mac_n: 128, mac_k: 64, M: 256, N: 256, K: 512, trans_A: T}
    sweep:
      type_A: [fp8, bf8, fp6, bf6, fp4]
      type_B: [fp8, bf8, fp6, bf6, fp4]
