description: Float and half GEMMs with beta 0
import: _presets
problems:
  - kind: gemm
    use: sgemm_size
    fields: {mac_n: 64, beta: 0}
    sweep:
      mac_m, mac_k: [[64, 64], [128, 16]]
  - kind: gemm
    use: [hgemm_size, tile64]
    fields: {beta: 0}
  - kind: gemm
    use: [hgemm_size, tile128x256]
    fields: {beta: 0}
    sweep:
      use: [wg128x2, {use: wg128x2, prefetchLDSFactor: 2, trans_B: T}, {workgroup_size_x: 64, workgroup_size_y: 4}]
