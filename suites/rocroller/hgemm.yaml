description: Large half GEMMs over tiles, transposes and schedulers
import: _presets
problems:
  - kind: gemm
    use: [hgemm_size, tile64]
  - kind: gemm
    use: [hgemm_size, tile128x256, wg128x2]
  - include: guidepost_2
  - kind: gemm
    use: [hgemm_size, tile128x256]
    fields: {workgroup_size_x: 64, workgroup_size_y: 4}
  - kind: gemm
    use: [hgemm_size, tile64]
    sweep:
      trans_A, trans_B: [[T, N], [T, T], [N, T]]
  - include: hgemm_tensile_guidepost
  - kind: gemm
    use: [hgemm_size, tile128x256]
    fields: {K: 8448, trans_B: T}
    sweep:
      workgroup_size_x, workgroup_size_y: [[256, 1], [128, 2], [64, 4]]
  - include: guidepost_1
  - kind: gemm
    use: half
    fields: {mac_m: 128, trans_B: T}
    sweep:
      scheduler: [Priority, Cooperative, Sequential]
      use:
        - {use: wg128x2, mac_n: 128, mac_k: 32, M: 3840, N: 4224, K: 4224}
        - {use: wg128x2, mac_n: 128, mac_k: 32, N: 50304, K: 8192}
        - {use: wg128x2, mac_n: 128, mac_k: 32, M: 3840, N: 4224, K: 4224, betaInFma: false}
        - {use: wg128x2, mac_n: 128, mac_k: 32, N: 50304, K: 8192, betaInFma: false}
        - {use: wg128x2, mac_n: 256, M: 8448, N: 8448, K: 128}
        - {use: wg256x1, mac_n: 256, M: 7680, N: 8448, K: 8192}
