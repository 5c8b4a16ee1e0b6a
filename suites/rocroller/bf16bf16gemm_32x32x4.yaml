description: bf16 to bf16, instruction 32x32x4
import: _presets
problems:
  - kind: gemm
    use: [bf16, tile64]
    fields: {wave_m: 32, wave_n: 32, wave_k: 4, workgroup_size_x: 128, workgroup_size_y: 1}
