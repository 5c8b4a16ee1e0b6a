description: Every routine hipBLASLt benchmark for the GPU
problems:
  - include: api_overhead
  - arch: gfx942
    include: [matmul_set_1, matmul_set_2, matmul_set_3, matmul_set_4, matmul_set_5, matmul_set_6]
  - arch: gfx950
    include: matmul_set_2
  - arch: gfx90a
    include: [matmul_set_3, matmul_set_4, matmul_set_5]
  - arch: [gfx110*, gfx120*]
    include: matmul_set_3
  - arch: ["!gfx90a", "!gfx942"]
    include: matmul_portable
