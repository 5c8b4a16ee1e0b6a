description: fp4 kernels with workgroup mapping and StreamK
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, tile256x256x128, scales_via_lds, mi32x32x64, direct_to_lds, wgm, stream_k]
  - kind: gemm
    use: [fp4_target, swizzled_scales, pipelined, wgm, stream_k]
    fields: {prefetchInFlight: 4}
    sweep:
      wave_m, wave_n, wave_k: [[32, 32, 64], [16, 16, 128]]
      use: [tile256x256x128, tile128x128x256]
  - kind: gemm
    use: [fp4_target, pipelined, single_scales, mi16x16x128, wgm, simple_cost]
    fields: {mac_m: 256, mac_n: 256, mac_k: 128, prefetchInFlight: 4, streamK: Standard}
