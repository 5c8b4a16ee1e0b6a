description: A smoke test for gfx120x
import: _presets
problems:
  - kind: gemm
    use: [mi16x16x16, tile64]
    fields: {K: 128, numInner: 1}
    sweep:
      use: [half, bf16_float]
