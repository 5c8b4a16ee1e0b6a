description: Large float GEMMs
import: _presets
problems:
  - kind: gemm
    use: sgemm_size
    fields: {mac_n: 64}
    sweep:
      mac_m, mac_k: [[64, 64], [128, 16]]
