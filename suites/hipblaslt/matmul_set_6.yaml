description: Large GEMMs in f16, f8, i8 and block-scaled f6 and f4
import: _presets
problems:
  - kind: matmul
    use: bench
    sweep:
      m, n, k: [
        [4096, 8192, 4096], [8192, 8192, 8192], [8192, 8192, 8960], [8192, 4096, 12288],
        [8192, 16384, 8192], [8640, 8640, 8640], [28000, 28000, 28000],
      ]
  - kind: matmul
    use: bench
    fields: {m: 8640, n: 8640, k: 8640, batch_count: 96}
  - kind: matmul
    use: bench
    fields: {precision: f8_fnuz_r, m: 8192, k: 8192}
    sweep: {n: [8192, 16384]}
  - kind: matmul
    use: bench
    fields: {precision: i8_r, compute_type: i32_r, m: 8192, n: 17792, k: 13312}
  - kind: matmul
    use: bench
    fields: {precision: f32_r, scaleA: block, scaleB: block, m: 2048, n: 2048, k: 2048}
    sweep:
      a_type, b_type: [[f6_r, f6_r], [f4_r, f4_r]]
