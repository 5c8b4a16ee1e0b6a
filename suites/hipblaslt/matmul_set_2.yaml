description: 72 TN inference shapes, in bf16 and in f8 with vector scales
import: _presets
problems:
  - kind: matmul
    use: bench
    fields: {transA: T, precision: bf16_r}
    sweep:
      use: [{}, {a_type: f8_r, b_type: f8_r, scaleA: vector, scaleB: vector}]
      m, k: [
        [896, 5120], [1024, 5120], [2048, 5120], [4096, 5120], [16384, 5120],
        [5120, 640], [5120, 1024], [5120, 2048], [5120, 8192],
      ]
      n: [16, 64, 128, 256, 512, 1024, 2048, 4096]
