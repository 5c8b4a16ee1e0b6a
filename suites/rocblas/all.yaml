description: 28 GEMMs for rocBLAS, in each of its main types and transposes
presets:
  bench: {logged_by: rocblas, initialization: trig_float, iters: 1000, cold_iters: 1000, rotating: 512}
problems:
  # Squares on and beside a power of two, where tiles fit and where they do not.
  - kind: matmul
    use: bench
    fields: {transB: T}
    sweep:
      precision: [f64_r, f32_r, f16_r, bf16_r]
      m, n, k: [[2047, 2047, 2047], [2048, 2048, 2048], [4096, 4096, 4096]]
  # A linear layer, from one token to many.
  - kind: matmul
    use: bench
    fields: {transA: T, m: 4096, k: 4096}
    sweep:
      precision: [f16_r, bf16_r]
      n: [1, 32, 1024]
  # The update of a blocked factorisation.
  - kind: matmul
    use: bench
    fields: {m: 4096, n: 4096, k: 256, alpha: -1, beta: 1, c_equal_d: true}
    sweep:
      precision: [f64_r, f32_r, f64_c, f32_c]
  # The two products of attention, over its heads.
  - kind: matmul
    use: bench
    fields: {batch_count: 64}
    sweep:
      precision: [f16_r, f32_r]
      transA, m, n, k: [[T, 512, 512, 64], [N, 64, 512, 512]]
  - kind: matmul
    use: bench
    fields: {transA: T, m: 4096, k: 4096, a_type: i8_r, b_type: i8_r, c_type: i32_r, d_type: i32_r, initialization: rand_int}
    sweep:
      n: [32, 4096]
