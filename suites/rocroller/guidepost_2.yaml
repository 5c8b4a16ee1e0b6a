description: The half NT reference kernel, K 8192
import: _presets
problems:
  - kind: gemm
    use: [hgemm_size, tile128x256, wg128x2]
    fields: {prefetchLDSFactor: 2, trans_B: T}
