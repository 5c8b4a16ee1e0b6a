description: The half kernel that is compared with Tensile
import: _presets
problems:
  - kind: gemm
    use: [hgemm_size, tile64, wg128x2]
    fields: {K: 8448, trans_B: T}
