description: fp4 StreamK with a very long K
import: _presets
problems:
  - kind: gemm
    use: [pretiled_scales, fp4_target, pipelined, mi16x16x128, stream_k]
    fields: {mac_m: 64, mac_n: 32, mac_k: 256, tailLoops: false, M: 128, N: 128, K: 76800}
