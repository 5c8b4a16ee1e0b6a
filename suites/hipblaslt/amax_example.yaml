description: Two tiny amax reductions
problems:
  - kind: amax
    fields: {type: f16_r, dtype: f32_r}
    sweep:
      m, n: [[64, 64], [128, 128]]
