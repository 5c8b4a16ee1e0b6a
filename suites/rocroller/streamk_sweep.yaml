description: StreamK modes over macro tiles
import: _presets
presets:
  base: {use: [hgemm_size, wg128x2], K: 8448, trans_B: T}
  no_prefetch: {prefetch: false, prefetchInFlight: 0}
problems:
  - kind: gemm
    use: [base, no_prefetch]
    sweep:
      streamK: [TwoTile, TwoTileDPFirst]
      mac_m: [64, 128]
      mac_n: [64, 128, 256]
      mac_k: [16, 32, 64]
    where: mac_m * mac_n * mac_k <= 524288 and (mac_m < 128 or mac_n < 256 or mac_k = 16)
  - kind: gemm
    use: base
    fields: {streamK: Standard}
    sweep:
      mac_m: [64, 128]
      mac_n: [64, 128, 256]
      mac_k: [16, 32, 64]
      use: [no_prefetch, {prefetchLDSFactor: 2}]
    where: mac_n * mac_k < 16384 or not prefetch
