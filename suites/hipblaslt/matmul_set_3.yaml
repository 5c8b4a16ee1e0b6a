description: f16 shapes, some of them batched
import: _presets
problems:
  - kind: matmul
    use: bench
    sweep:
      m, n, k: [
        [8192, 320, 320], [2048, 640, 640], [512, 1280, 1280], [512, 10240, 1280], [2048, 5120, 640],
        [8192, 2560, 320], [512, 1280, 5120], [2048, 640, 2560], [154, 320, 768], [154, 1280, 768],
      ]
  - kind: matmul
    use: bench
    fields: {batch_count: 16}
    sweep:
      m, n, k: [[4096, 40, 4096], [1024, 80, 1024], [1024, 88, 77]]
  - kind: matmul
    use: bench
    fields: {batch_count: 16, transB: T}
    sweep:
      m, n, k: [[4096, 4096, 40], [1024, 1024, 80], [4096, 77, 40], [256, 77, 160], [1024, 77, 160]]
  - kind: matmul
    use: bench
    fields: {transA: T, m: 10240, n: 16, k: 64640, cold_iters: 4000}
