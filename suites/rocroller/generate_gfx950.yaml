description: The kernels that a build test generates for gfx950
include: [fp4_kernels]
