description: StreamK on gfx1250
import: _presets
problems:
  - kind: gemm
    use: [gfx1250_size, tile128x256]
    fields: {mac_k: 32, wave_m: 16, wave_n: 16, streamK: Standard, trans_B: T}
    sweep:
      use:
        - {use: bf16_acc_bf16, wave_k: 32}
        - {use: half_acc_half, wave_k: 32}
        - {use: half_float, wave_k: 32}
        - {use: bf16_float, wave_k: 32}
        - {wave_k: 4}
