description: The 63 GEMMs of the noise recordings
problems:
  - kind: matmul
    fields: {transA: T, precision: bf16_r}
    sweep:
      m, k: [[4096, 4096], [6144, 4096], [14336, 4096], [4096, 14336], [10240, 8192], [8192, 3584], [1280, 8192]]
      n: [1, 16, 128, 512, 2048, 4096]
  - kind: matmul
    fields: {transA: T}
    sweep:
      precision: [f16_r, bf16_r]
      m, n, k: [[256, 256, 256], [512, 512, 512], [1024, 1024, 1024], [1536, 1536, 1536], [2048, 2048, 2048],
                [3072, 3072, 3072], [4096, 4096, 4096], [8192, 8192, 8192]]
  - kind: matmul
    fields: {transA: T, precision: f32_r}
    sweep:
      m, n, k: [[256, 256, 256], [512, 512, 512], [1024, 1024, 1024], [2048, 2048, 2048], [3072, 3072, 3072],
                [4096, 4096, 4096]]
