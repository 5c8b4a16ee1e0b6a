description: 8-, 6- and 4-bit GEMMs with prefetching
import: _presets
problems:
  - kind: gemm
    use: wg256x1
    fields: {prefetchLDSFactor: 2, M: 256, N: 256, K: 512, trans_A: T}
    sweep:
      type_A, type_B: [[fp8, fp8], [fp6, fp6], [fp4, fp4], [bf8, bf8], [bf6, bf6]]
      use:
        - {use: mi16x16x128, mac_m: 64, mac_n: 64, mac_k: 256}
        - {use: mi32x32x64, mac_m: 128, mac_n: 128, mac_k: 128}
