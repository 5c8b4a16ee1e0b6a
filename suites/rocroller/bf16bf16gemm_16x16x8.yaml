description: bf16 to bf16, instruction 16x16x8
import: _presets
problems:
  - kind: gemm
    use: bf16
    fields: {mac_m: 64, mac_k: 64, wave_m: 16, wave_n: 16, wave_k: 8, workgroup_size_x: 128, workgroup_size_y: 1}
