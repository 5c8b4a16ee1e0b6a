description: A tiny GEMM that exercises the tail loop
import: _presets
problems:
  - kind: gemm
    fields:
      mac_m: 64
      mac_n: 64
      mac_k: 8
      wave_m: 32
      wave_n: 32
      wave_k: 2
      wave_b: 1
      M: 64
      N: 128
      K: 8
      trans_A: T
