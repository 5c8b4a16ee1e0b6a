description: 16- and 8-bit GEMMs on gfx120x
import: _presets
problems:
  - kind: gemm
    use: [mi16x16x16, tile64]
    fields: {workgroup_size_x: 64, prefetch: false, M: 7680, N: 8448, K: 8192}
    sweep:
      scheduler: [Priority, Cooperative, Sequential]
      trans_A: [N, T]
      trans_B: [N, T]
      use: [half_acc_half, bf16_acc_bf16, half, fp8_float, fp8_bf8_float, bf8_float, bf8_fp8_float]
