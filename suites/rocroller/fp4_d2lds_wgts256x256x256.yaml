description: fp4, direct to LDS, tile 256x256x256
import: _presets
problems:
  - kind: gemm
    use: [fp4_target, pipelined, swizzled_scales, mi16x16x128, simple_cost]
    fields:
      mac_m: 256
      mac_n: 256
      mac_k: 256
      loadScale_A: BufferToLDS
      loadScale_B: BufferToLDS
      swizzleTileSize: 64x8/64x8
      scaleSkipPermlane: PreSwizzleScale
      scaleBlockSize: -1
