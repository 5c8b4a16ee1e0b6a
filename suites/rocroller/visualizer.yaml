description: A half GEMM with the memory visualiser on
import: _presets
problems:
  - kind: gemm
    use: [half, tile128x256, wg256x1]
    fields:
      store: VGPRToGlobalMemoryWithBuffer
      prefetch: false
      M: 512
      N: 768
      K: 512
      trans_B: T
      visualize: true
