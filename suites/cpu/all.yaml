description: Real, checked GEMMs on the host CPU, for trying perfctl without a GPU
problems:
  - kind: cpu
    sweep:
      type: [f32, f64, f16, bf16]
      m, n, k: [[128, 128, 128], [512, 512, 512], [2048, 16, 512]]
  - kind: cpu
    fields: {m: 384, n: 384, k: 384}
    sweep:
      transA: [N, T]
      transB: [N, T]
