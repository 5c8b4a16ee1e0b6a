description: Each StreamK mode on large GEMMs
import: _presets
problems:
  - kind: gemm
    use: wg128x2
    fields: {prefetch: false, trans_B: T}
    sweep:
      streamK: [TwoTile, TwoTileDPFirst, Standard]
      use: [[tile64, sgemm_size], {use: [hgemm_size, tile128x256], K: 8448}, [hgemm_size, tile128x256]]
