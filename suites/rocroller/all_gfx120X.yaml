description: Every routine benchmark for gfx120x
include: [hgemm_gfx120X, codegen]
