description: fp4 kernels with StreamK
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, mi32x32x64, stream_k, tile256x256x128, scales_via_lds]
    sweep:
      use: [{prefetchLDSFactor: 2}, direct_to_lds]
  - kind: gemm
    use: [fp4_target, pipelined, swizzled_scales, stream_k]
    fields: {mac_m: 256, mac_n: 256}
    sweep:
      use:
        - {use: mi32x32x64, mac_k: 128, prefetchInFlight: 4, swizzleTileSize: 64x16/64x16}
        - {use: mi16x16x128, mac_k: 128, prefetchInFlight: 4, swizzleTileSize: 64x16/64x16}
  - include: fp4_d2lds_wgts256x256x256
    use: stream_k
