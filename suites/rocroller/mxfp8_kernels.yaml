description: Every routine block-scaled fp8 kernel
include:
  - mxfp8_kernels_no_wgm
  - mxfp8_kernels_wgm
  - mxfp8_16x16x128_scale_options
  - mxfp8_32x32x64_scale_options
