description: A smoke test of every input type on gfx1250
import: _presets
problems:
  - kind: gemm
    use: gfx1250_size
    fields: {mac_m: 64, mac_n: 64, wave_m: 16, wave_n: 16, numInner: 1}
    sweep:
      use:
        - {mac_k: 64, wave_k: 4}
        - {use: bf16_acc_bf16, mac_k: 64, wave_k: 32}
        - {use: half_acc_half, mac_k: 64, wave_k: 32}
        - {use: half_float, mac_k: 64, wave_k: 32}
        - {use: bf16_float, mac_k: 64, wave_k: 32}
        - {use: bf8_acc_half, mac_k: 128, wave_k: 64}
        - {use: fp8_acc_half, mac_k: 128, wave_k: 64}
  - kind: gemm
    use: [gfx1250_size, mi16x16x64]
    fields: {mac_m: 64, mac_n: 64, mac_k: 128, numInner: 1}
    sweep:
      type_A: [bf8, fp8]
      type_B: [bf8, fp8]
  - kind: gemm
    use: [gfx1250_size, mi16x16x128]
    fields: {mac_m: 64, mac_n: 64, mac_k: 128, numInner: 1}
    sweep:
      type_A: [fp8, bf8, fp6, bf6, fp4]
      type_B: [fp8, bf8, fp6, bf6, fp4]
