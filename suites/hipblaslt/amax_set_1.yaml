description: amax reductions of f16 matrices
problems:
  - kind: amax
    fields: {type: f16_r, dtype: f32_r}
    sweep: {m: [16, 2048, 8192], n: [1024, 8192, 65536]}
  - kind: amax
    fields: {type: f16_r, dtype: f32_r}
    sweep: {n: [16384, 2048, 4096], m: [16, 32]}
