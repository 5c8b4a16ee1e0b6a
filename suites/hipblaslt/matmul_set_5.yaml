description: Large f16 GEMMs, up to 28000 cubed
import: _presets
problems:
  - kind: matmul
    use: bench
    sweep:
      m, n, k: [
        [1024, 1024, 1024], [2048, 2048, 2048], [3072, 3072, 3072], [4096, 8192, 4096],
        [4864, 8192, 4096], [8096, 8096, 8096], [8192, 8192, 8192], [8192, 16384, 8192],
        [8640, 8640, 8640], [16182, 16182, 16182], [28000, 28000, 28000],
      ]
  - kind: matmul
    use: bench
    fields: {m: 8640, n: 8640, k: 8640, batch_count: 96}
