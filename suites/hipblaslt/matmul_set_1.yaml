description: f8 times f16, NN, from 16 to 65536
import: _presets
presets:
  mixed: {use: bench, a_type: f8_r, compute_type: f32_fast_f16_r}
problems:
  - kind: matmul
    use: mixed
    sweep: {m: [16, 2048, 8192], n: [16, 2048, 8192], k: [1024, 8192, 65536]}
  - kind: matmul
    use: mixed
    sweep:
      m, k: [[2048, 16384], [4096, 16384], [16384, 2048], [16384, 4096]]
      n: [16, 32]
