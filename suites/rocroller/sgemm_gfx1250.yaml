description: Float GEMMs on gfx1250
import: _presets
problems:
  - kind: gemm
    use: gfx1250_size
    fields: {mac_n: 64, wave_m: 16, wave_n: 16, wave_k: 4}
    sweep:
      mac_m, mac_k, beta: [[64, 64, 0], [64, 64, 0.5], [128, 16, 0.5]]
