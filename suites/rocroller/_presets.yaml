description: Sets of fields that the rocRoller suites share
presets:
  # Types. The name gives the inputs, then the output if it differs.
  half: {type_A: half, type_B: half, type_C: half, type_D: half}
  bf16: {type_A: bf16, type_B: bf16, type_C: bf16, type_D: bf16}
  half_acc_half: {use: half, type_acc: half}
  bf16_acc_bf16: {use: bf16, type_acc: bf16}
  half_float: {type_A: half, type_B: half}
  bf16_float: {type_A: bf16, type_B: bf16}
  fp8_float: {type_A: fp8, type_B: fp8}
  bf8_float: {type_A: bf8, type_B: bf8}
  fp8_bf8_float: {type_A: fp8, type_B: bf8}
  bf8_fp8_float: {type_A: bf8, type_B: fp8}
  fp8_acc_half: {use: half_acc_half, type_A: fp8, type_B: fp8}
  bf8_acc_half: {use: half_acc_half, type_A: bf8, type_B: bf8}
  float: {}

  # Matrix instructions.
  mi16x16x16: {wave_m: 16, wave_n: 16, wave_k: 16}
  mi16x16x32: {wave_m: 16, wave_n: 16, wave_k: 32}
  mi16x16x64: {wave_m: 16, wave_n: 16, wave_k: 64}
  mi16x16x128: {wave_m: 16, wave_n: 16, wave_k: 128}
  mi32x32x64: {wave_m: 32, wave_n: 32, wave_k: 64}

  # Macro tiles.
  tile64: {mac_m: 64, mac_n: 64, mac_k: 64}
  tile128x256: {mac_m: 128, mac_n: 256}
  tile128x128x256: {mac_m: 128, mac_n: 128, mac_k: 256, swizzleTileSize: 32x8/32x8}
  tile256x256x128: {mac_m: 256, mac_n: 256, mac_k: 128, swizzleTileSize: 64x16/64x16}

  # Workgroup shapes, and the mapping of workgroups to tiles.
  wg64x2: {workgroup_size_x: 64, workgroup_size_y: 2}
  wg128x2: {workgroup_size_x: 128, workgroup_size_y: 2}
  wg256x1: {workgroup_size_x: 256, workgroup_size_y: 1}
  wgm: {workgroupMappingDim: 0, workgroupMappingValue: 2}

  # Sizes.
  sgemm_size: {M: 3072, N: 4096, K: 4096}
  hgemm_size: {use: half, M: 7680, N: 8448, K: 8192}
  gfx1250_size: {use: wg64x2, M: 512, N: 512, K: 512}

  # Data paths.
  direct_to_lds: {load_A: BufferToLDS, load_B: BufferToLDS, prefetchLDSFactor: 1}
  pipelined:
    use: direct_to_lds
    store: VGPRToGlobalMemoryWithBuffer
    prefetchMixMemOps: true
    beta: 0
  simple_cost: {schedulerCost: LinearWeightedSimple}
  stream_k: {streamK: Standard, schedulerCost: LinearWeightedSimpleStreamK}

  # Scales.
  mx_scales: {scale_A: Separate, scale_B: Separate, scaleType_A: E8M0, scaleType_B: E8M0, scaleBlockSize: 32}
  single_scales:
    scale_A: SingleScale
    scale_B: SingleScale
    scaleType_A: E8M0
    scaleType_B: E8M0
    scaleValue_A: 0.01
    scaleValue_B: 0.01
  scales_via_lds: {use: mx_scales, loadScale_A: BufferToLDSViaVGPR, loadScale_B: BufferToLDSViaVGPR, swizzleTileSize: 64x8/64x8}
  swizzled_scales: {use: mx_scales, swizzleScale: true, prefetchScale: true}
  pretiled_scales:
    use: swizzled_scales
    loadScale_A: BufferToLDS
    loadScale_B: BufferToLDS
    swizzleTileSize: 32x8/32x8
    pretileScale: true
    scaleSkipPermlane: PreSwizzleScaleGFX950

  # The large TN problem that the 4-bit and 8-bit kernels are tuned for.
  target: {use: wg128x2, M: 4096, N: 4096, K: 32768, trans_A: T, type_C: half, type_D: half, wave_b: 1, numWarmUp: 1000, numInner: 1000}
  fp4_target: {use: target, type_A: fp4, type_B: fp4}
  fp8_target: {use: target, type_A: fp8, type_B: fp8}
