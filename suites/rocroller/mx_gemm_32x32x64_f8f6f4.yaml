description: Large 8-, 6- and 4-bit GEMMs, instruction 32x32x64
import: _presets
problems:
  - kind: gemm
    use: [mi32x32x64, wg256x1]
    fields: {mac_m: 128, mac_n: 128, mac_k: 64, M: 4096, N: 4096, K: 8192}
    sweep:
      type_A, type_B: [[fp8, fp8], [bf8, bf8], [fp6, fp6], [bf6, bf6], [fp4, fp4]]
      trans_A: [N, T]
      trans_B: [N, T]
