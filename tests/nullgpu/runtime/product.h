// A GEMM, and its arithmetic. The order of the steps is that of the reference in AMD's client.
#pragma once

#include "extents.h"

// Also a vector or a scalar. One with no data is not a part of the GEMM.
struct matrix {
    const void* data;
    hipDataType type;
    int64_t leading;
    int64_t batch_stride;
    bool is_transposed;
};

// No data stands for a factor of 1.
struct scale {
    const void* data;
    bool is_vector;
};

// An input that is rounded to a smaller type before it is multiplied.
struct narrowing {
    bool is_used;
    hipDataType type;
};

// hipBLASLt's bits for the steps after the product.
enum {
    RELU = 2,
    BIAS = 4,
    BIAS_GRADIENT_OF_D = 16,
    GELU = 32,
    GELU_GRADIENT = 64,
    AUXILIARY = 128,
    BIAS_GRADIENT_OF_A = 256,
    BIAS_GRADIENT_OF_B = 512,
    SWISH = 1 << 16,
    CLAMP = 1 << 17,
    SIGMOID = 1 << 18,
};

struct epilogue {
    unsigned steps;
    const void* bias;
    hipDataType bias_type;
    float clamp[2];
    struct scale scale_a, scale_b, scale_c, scale_d, scale_e, scale_alpha;
    // The values before the activation: an output, or the input of a gradient.
    struct matrix e;
    const void* amax;
};

// The ways to be wrong that NULLGPU_WRONG_KIND names.
enum fault { NO_FAULT, WRONG_ROWS, UNWRITTEN_EDGE, ONE_NAN, WRONG_BATCH, SHORT_K, OVERRUN };

struct product {
    int64_t m, n, k, batch;
    struct matrix a, b, c, d;
    struct narrowing narrow_a, narrow_b;
    double alpha, beta;
    // Of the scales and of amax.
    hipDataType scale_type;
    struct epilogue epilogue;
    enum fault fault;
};

enum output { OUTPUT_D, OUTPUT_E, OUTPUT_BIAS_GRADIENT, OUTPUT_AMAX, OUTPUT_COUNT };

// A matrix with its sizes, which are those after any transpose.
struct operand {
    struct matrix matrix;
    int64_t rows, columns, batch;
};

// Some rows of one column.
struct segment {
    int64_t batch, column, first_row, rows;
};

// What the segments with the same rows share. It begins as zeros.
struct panel {
    struct segment segment;
    // A's rows, column by column, or NULL if a factor is all zero.
    double* a;
    double *scales, *bias;
};

// From its first element to the end of its last.
size_t span_of(const struct operand* operand);

// It has no data if the GEMM has no such output.
struct operand output_of(const struct product* product, enum output output);

// Copies all that the GEMM reads.
void copy_inputs(const struct product* product, struct extents* to, const struct extents* from);

// The right values, before they are rounded to the output's type.
void compute_segment(const struct product* product, const struct extents* inputs,
                     enum output output, struct segment segment, struct panel* panel, double* out);

void free_panel(struct panel* panel);
