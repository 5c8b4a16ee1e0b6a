description: Half GEMMs that store without LDS
import: _presets
problems:
  - kind: gemm
    use: [hgemm_size, tile128x256, wg128x2]
    fields: {store: VGPRToGlobalMemoryWithBuffer, trans_B: T}
    sweep:
      K: [8448, 8192]
