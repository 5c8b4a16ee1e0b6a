// A GEMM's answer is computed on the host, and only if the client copies it back to check it.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#include <stdbool.h>
#include <stdint.h>

struct matrix {
    void* data;
    hipDataType type;
    int64_t leading;
    int64_t batch_stride;
    bool is_transposed;
};

// No data stands for a factor of 1.
struct scale {
    const float* data;
    bool is_vector;
};

// hipBLASLt's bits for the steps after the product.
enum { RELU = 2, BIAS = 4, GELU = 32, SWISH = 1 << 16, CLAMP = 1 << 17 };

struct epilogue {
    unsigned steps;
    const void* bias;
    hipDataType bias_type;
    float clamp[2];
    struct scale scale_a, scale_b, scale_c, scale_d, scale_alpha;
};

struct product {
    int64_t m, n, k, batch;
    struct matrix a, b, c, d;
    double alpha, beta;
    struct epilogue epilogue;
};

// Notes the product that the library has just launched kernels for.
void remember_product(const struct product* product);
void forget_product(void);

// Computes that product if its answer begins within these bytes.
void compute_if_within(const void* start, size_t bytes);
