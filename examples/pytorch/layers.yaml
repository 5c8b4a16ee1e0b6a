description: 210 GEMMs of transformer layers, six of them in float32
problems:
  - kind: command
    command: &command python3 torch_gemm.py -m {m} -n {n} -k {k} --dtype {dtype} --warmup {warmup} --calls {calls}
    fields: &fields
      name: torch
      warmup: 1000
      calls: 1000
      call_counts: [warmup, calls]
      batch_command: python3 torch_gemm.py --problems {problems}
    sweep:
      m: [1, 8, 16, 32, 64, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 8192]
      n, k: [[4096, 4096], [6144, 4096], [14336, 4096], [4096, 14336], [8192, 8192], [10240, 8192]]
      dtype: [bfloat16, float16]
  - kind: command
    command: *command
    fields: *fields
    sweep:
      m: [256, 1024, 4096]
      n, k: [[4096, 4096], [6144, 4096]]
      dtype: [float32]
