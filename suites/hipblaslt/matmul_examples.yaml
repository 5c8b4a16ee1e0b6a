description: 128 cubed over transposes, scalars and precisions
import: _presets
problems:
  - kind: matmul
    use: bench
    fields: {m: 128, n: 128, k: 128, initialization: rand_int}
    sweep:
      transA: [N, T]
      transB: [N, T]
      alpha, beta: [[5, 0], [0, 3], [1, 3], [1, 1]]
      precision: [f16_r, bf16_r, f32_r]
