description: Types, layouts and epilogues whose right answers must pass the built-in client's check
problems:
  - kind: matmul
    sweep:
      precision: [f16_r, bf16_r, f32_r, f64_r, f32_c, f64_c]
      transA, transB: [[N, N], [T, N], [N, T], [C, C]]
      initialization: [hpl, trig_float, rand_int, norm_dist, uniform_01]
      m, n, k: [[1000, 777, 520], [64, 16, 65536], [4096, 1, 4096]]
  - kind: matmul
    fields: {precision: f32_r}
    sweep:
      compute_type: [xf32_r, f32_fast_f16_r, f32_fast_bf16_r]
      initialization: [hpl, trig_float, uniform_01]
      m, n, k: [[1024, 768, 512], [64, 16, 65536]]
  - kind: matmul
    fields: {transA: T, a_type: f8_r, c_type: bf16_r}
    sweep:
      b_type: [f8_r, bf8_r]
      d_type: [bf16_r, f8_r]
      scaleA, scaleB: [[none, none], [scalar, scalar], [vector, vector]]
      initialization: [hpl, trig_float, rand_int, uniform_01]
      m, n, k: [[1024, 768, 512], [128, 64, 32768]]
  - kind: matmul
    fields: {transA: T, a_type: i8_r, b_type: i8_r, c_type: i32_r, d_type: i32_r, m: 1024, n: 768, k: 4096}
    sweep: {initialization: [hpl, rand_int], beta: [0, 2]}
  - kind: matmul
    fields: {m: 1024, n: 520, k: 2048, alpha: 1.5}
    sweep:
      precision: [f16_r, bf16_r, f32_r]
      activation_type, use_e, gradient: [[none, false, false], [relu, false, false], [gelu, false, false],
                                         [gelu, true, false], [gelu, true, true]]
      bias_vector: [false, true]
      beta, c_equal_d: [[0, false], [0.5, false], [1, true]]
  - kind: matmul
    fields: {m: 500, n: 300, k: 1000, lda: 512, ldb: 1024, ldc: 520, ldd: 528, beta: 1, batch_count: 7}
    sweep: {rotating: [0, 512], scaleAlpha_vector: [false, true]}
  - kind: matmul
    fields: {transA: T, precision: bf16_r}
    sweep: {'m, n, k': [[32768, 32768, 1024], [16384, 16384, 16384]]}
