// What hipBLASLt's C and C++ interfaces share. Its own header needs a HIP compiler.
#pragma once

#include "answers.h"

enum { SCALE_MODE_VECTOR = 3, TYPE_NOT_GIVEN = 255 };

// The arguments that describe a GEMM in the C interface.
struct c_call {
    void* description;
    const void* alpha;
    const void* beta;
    void *a, *b, *c, *d;
    void *a_layout, *b_layout, *c_layout, *d_layout;
};

struct product product_of(const struct c_call* call);

// Reads alpha and beta, whose type follows the compute type, and fills in the library's defaults.
void complete_product(struct product* product, int compute_type, const void* alpha,
                      const void* beta);
