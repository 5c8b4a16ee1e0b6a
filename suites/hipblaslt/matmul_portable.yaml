description: Each common type in each layout, and with bias, for any GPU
import: _presets
presets:
  layer: {use: bench, m: 2048, n: 512, k: 1024}
  i8: {in_dtype: i8_r, out_dtype: i32_r, initialization: rand_int}
problems:
  - kind: matmul
    use: layer
    sweep:
      use: [{precision: f16_r}, {precision: bf16_r}, {precision: f32_r}, i8]
      transA: [N, T]
      transB: [N, T]
  # A linear layer, for a few tokens and for many. The library has no bias for these i8 and f64 GEMMs.
  - kind: matmul
    use: layer
    fields: {transA: T, bias_vector: true}
    sweep:
      precision: [f16_r, bf16_r, f32_r]
      n: [16, 512]
  # These types only where they are known to have kernels, since a GEMM with none fails the run.
  - kind: matmul
    arch: [gfx90a, gfx94*, gfx95*, gfx110*, gfx115*, gfx120*]
    use: layer
    fields: {precision: f64_r}
    sweep: {transB: [N, T]}
  - kind: matmul
    arch: [gfx94*, gfx95*, gfx120*]
    use: layer
    fields: {transA: T, in_dtype: f8_r, out_dtype: bf16_r}
    sweep: {bias_vector: [false, true]}
