description: 8-bit GEMMs on gfx1250
import: _presets
problems:
  - kind: gemm
    use: [gfx1250_size, mi16x16x64]
    fields: {mac_m: 64, mac_n: 64, mac_k: 128}
    sweep:
      use: [bf8_acc_half, fp8_acc_half, bf8_float, bf8_fp8_float, fp8_bf8_float, fp8_float]
      workgroupMappingDim, workgroupMappingValue: [[1, 2], [-1, -1]]
  - kind: gemm
    use: [gfx1250_size, mi16x16x64]
    fields: {mac_m: 64, mac_n: 64, mac_k: 128}
    sweep:
      use: [bf8_acc_half, fp8_acc_half, bf8_float, bf8_fp8_float, fp8_bf8_float, fp8_float]
      trans_A, trans_B: [[T, N], [T, T], [N, T]]
  - kind: gemm
    use: [gfx1250_size, mi16x16x64]
    fields: {mac_m: 64, mac_n: 64, mac_k: 128}
    sweep:
      - use: [bf8_acc_half, fp8_acc_half, bf8_float, bf8_fp8_float, fp8_bf8_float, fp8_float]
      - use: [{prefetchInFlight: 4, prefetchLDSFactor: 1, prefetchMixMemOps: true}, {prefetch: false}]
