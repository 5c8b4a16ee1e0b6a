description: 16-bit GEMMs on gfx1250
import: _presets
problems:
  - kind: gemm
    use: [gfx1250_size, mi16x16x32, tile64]
    sweep:
      use: [bf16_acc_bf16, half_acc_half, half_float, bf16_float]
      beta: [0, 0.5]
  - kind: gemm
    use: [gfx1250_size, mi16x16x32, tile64]
    sweep:
      use: [bf16_acc_bf16, half_acc_half, half_float, bf16_float]
      trans_A, trans_B: [[T, N], [T, T], [N, T]]
  - kind: gemm
    use: [mi16x16x32, tile64, gfx1250_size]
    sweep:
      workgroup_size_x, workgroup_size_y, prefetchLDSFactor: [[128, 1, 0], [64, 2, 2]]
      use: [bf16_acc_bf16, half_acc_half, half_float, bf16_float]
  - kind: gemm
    use: [gfx1250_size, mi16x16x32, tile64]
    sweep:
      use: [bf16_acc_bf16, half_acc_half, half_float, bf16_float]
      scheduler: [Cooperative, Sequential]
