description: PyTorch GEMMs through the command kind, on ROCm or CUDA
problems:
  - kind: command
    command: python3 torch_gemm.py -m {m} -n {n} -k {k} --dtype {dtype} --warmup {warmup} --calls {calls}
    fields:
      name: torch
      warmup: 1000
      calls: 1000
      call_counts: [warmup, calls]
      batch_command: python3 torch_gemm.py --problems {problems}
    sweep:
      m, n, k: [[4096, 4096, 4096], [8192, 1024, 8192]]
      dtype: [float32, bfloat16]
