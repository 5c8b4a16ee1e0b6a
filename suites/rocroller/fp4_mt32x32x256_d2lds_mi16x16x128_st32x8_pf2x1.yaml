description: fp4, tile 32x32x256, direct to LDS, instruction 16x16x128, swizzle 32x8, prefetch 2
import: _presets
problems:
  - kind: gemm
    use: [pretiled_scales, pipelined, mi16x16x128, fp4_target, simple_cost]
    fields: {mac_m: 32, mac_n: 32, mac_k: 256, workgroup_size_x: 64, workgroup_size_y: 1, K: 4096, M: 1024, N: 1024}
