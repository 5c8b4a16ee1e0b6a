description: The fastest layout and row split for one PyTorch GEMM, for `perfctl tune search`
problems:
  - kind: command
    command: python3 torch_gemm.py -m {m} -n {n} -k {k} --layout {layout} --chunks {chunks}
    fields: {name: torch, m: 4100, n: 4096, k: 4096, tunable: [layout, chunks]}
    sweep:
      layout: [NN, NT, TN, TT]
      chunks: 1..12
