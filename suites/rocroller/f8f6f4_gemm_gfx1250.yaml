description: Every pair of 8-, 6- and 4-bit inputs on gfx1250
import: _presets
presets:
  base: {use: [gfx1250_size, mi16x16x128], mac_m: 64, mac_n: 64, mac_k: 128}
problems:
  - kind: gemm
    use: base
    sweep:
      type_A: &types [fp8, bf8, fp6, bf6, fp4]
      type_B: *types
      use: [wgm, {}]
  - kind: gemm
    use: base
    sweep:
      type_A: *types
      type_B: *types
      trans_A, trans_B: [[T, N], [T, T], [N, T]]
  - kind: gemm
    use: [base, mx_scales]
    sweep: {type_A: *types, type_B: *types}
  - kind: gemm
    use: [base, mx_scales]
    fields: {trans_A: T}
    sweep:
      type_A: *types
      type_B: *types
      use: [{use: swizzled_scales, store: VGPRToGlobalMemoryWithBuffer}, {}]
