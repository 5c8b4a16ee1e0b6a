description: 8-, 6- and 4-bit GEMMs over many macro tiles
import: _presets
problems:
  - kind: gemm
    fields: {workgroup_size_x: 64, workgroup_size_y: 1, M: 256, N: 256, K: 512, trans_A: T}
    sweep:
      type_A, type_B: [[fp8, fp8], [fp6, fp6], [fp4, fp4], [bf8, bf8], [bf6, bf6]]
      use:
        - {use: mi16x16x128, mac_m: 32, mac_n: 32, mac_k: 256}
        - {use: mi32x32x64, mac_m: 64, mac_n: 64, mac_k: 128}
        - {use: mi16x16x128, mac_m: 32, mac_n: 32, mac_k: 512}
        - {use: mi32x32x64, mac_m: 64, mac_n: 64, mac_k: 256}
        - {use: mi16x16x128, mac_m: 32, mac_n: 64, mac_k: 256}
        - {use: mi32x32x64, mac_m: 64, mac_n: 128, mac_k: 128}
        - {use: mi16x16x128, mac_m: 32, mac_n: 64, mac_k: 512}
        - {use: mi32x32x64, mac_m: 64, mac_n: 128, mac_k: 256}
        - {use: mi16x16x128, mac_m: 32, mac_n: 128, mac_k: 256}
        - {use: mi32x32x64, mac_m: 64, mac_n: 256, mac_k: 128}
        - {use: mi16x16x128, mac_m: 32, mac_n: 128, mac_k: 512}
        - {use: mi32x32x64, mac_m: 64, mac_n: 256, mac_k: 256}
        - {use: mi16x16x128, mac_m: 64, mac_n: 32, mac_k: 256}
        - {use: mi32x32x64, mac_m: 128, mac_n: 64, mac_k: 128}
        - {use: mi16x16x128, mac_m: 64, mac_n: 32, mac_k: 512}
        - {use: mi32x32x64, mac_m: 128, mac_n: 64, mac_k: 256}
        - {use: mi16x16x128, mac_m: 64, mac_n: 64, mac_k: 256}
        - {use: mi32x32x64, mac_m: 128, mac_n: 128, mac_k: 128}
        - {use: mi16x16x128, mac_m: 64, mac_n: 64, mac_k: 512}
        - {use: mi32x32x64, mac_m: 128, mac_n: 128, mac_k: 256}
        - {use: mi16x16x128, mac_m: 64, mac_n: 128, mac_k: 256}
        - {use: [mi32x32x64, tile128x256], mac_k: 128}
        - {use: mi16x16x128, mac_m: 64, mac_n: 128, mac_k: 512}
        - {use: [mi32x32x64, tile128x256], mac_k: 256}
        - {use: mi16x16x128, mac_m: 128, mac_n: 32, mac_k: 256}
        - {use: mi32x32x64, mac_m: 256, mac_n: 64, mac_k: 128}
        - {use: mi16x16x128, mac_m: 128, mac_n: 32, mac_k: 512}
        - {use: mi32x32x64, mac_m: 256, mac_n: 64, mac_k: 256}
        - {use: mi16x16x128, mac_m: 128, mac_n: 64, mac_k: 256}
        - {use: mi32x32x64, mac_m: 256, mac_n: 128, mac_k: 128}
        - {use: mi16x16x128, mac_m: 128, mac_n: 64, mac_k: 512}
        - {use: mi32x32x64, mac_m: 256, mac_n: 128, mac_k: 256}
        - {use: mi16x16x128, mac_m: 128, mac_n: 128, mac_k: 256}
        - {use: mi32x32x64, mac_m: 256, mac_n: 256, mac_k: 128}
        - {use: mi16x16x128, mac_m: 128, mac_n: 128, mac_k: 512}
        - {use: mi32x32x64, mac_m: 256, mac_n: 256, mac_k: 256}
