#pragma once

#include <stdbool.h>
#include <stdint.h>

struct sizes {
    uint32_t m, n, batch, k;
};

// Gives the sizes of the GEMM kernels that follow, for a library whose arguments are not decoded.
void announce_sizes(struct sizes sizes);

// Whether the last GEMM kernel is one that NULLGPU_WRONG names.
bool last_gemm_was_wrong(void);
