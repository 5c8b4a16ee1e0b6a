description: Tiny GEMMs, as a smoke test
import: _presets
problems:
  - kind: gemm
    use: tile64
    fields: {K: 128, numInner: 1}
  - kind: gemm
    use: [half, tile64]
    fields: {K: 128, numInner: 1}
  - include: tail_loop_reproducer
