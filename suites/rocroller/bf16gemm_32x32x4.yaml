description: bf16 to float, instruction 32x32x4
import: _presets
problems:
  - kind: gemm
    use: [tile64, bf16_float]
    fields: {wave_m: 32, wave_n: 32, wave_k: 4, workgroup_size_x: 128, workgroup_size_y: 1}
