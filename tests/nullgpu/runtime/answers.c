#include "answers.h"

#include <math.h>
#include <stdlib.h>

#include "kernels.h"
#include "numbers.h"

static struct product last;
static bool is_pending;
static bool is_wrong;

void remember_product(const struct product* product) {
    last = *product;
    is_pending = true;
    is_wrong = last_gemm_was_wrong();
}

void forget_product(void) { is_pending = false; }

static size_t index_of(const struct matrix* matrix, int64_t batch, int64_t row, int64_t column) {
    int64_t within =
        matrix->is_transposed ? column + row * matrix->leading : row + column * matrix->leading;
    return batch * matrix->batch_stride + within;
}

static double element(const struct matrix* matrix, int64_t batch, int64_t row, int64_t column) {
    return load(matrix->type, matrix->data, index_of(matrix, batch, row, column));
}

static double factor(struct scale scale, int64_t index) {
    return scale.data ? scale.data[scale.is_vector ? index : 0] : 1;
}

static double activate(const struct epilogue* epilogue, double x) {
    if (epilogue->steps & RELU) {
        return fmax(x, 0);
    }
    if (epilogue->steps & GELU) {
        return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
    }
    if (epilogue->steps & SWISH) {
        return x / (1 + exp(-x));
    }
    if (epilogue->steps & CLAMP) {
        return fmax(epilogue->clamp[0], fmin(x, epilogue->clamp[1]));
    }
    return x;
}

// An element of D, given the sum of its products.
static double finish(double sum, int64_t batch, int64_t row, int64_t column) {
    const struct epilogue* epilogue = &last.epilogue;
    double value = sum * last.alpha * factor(epilogue->scale_alpha, row) *
                   factor(epilogue->scale_a, row) * factor(epilogue->scale_b, column);
    if (last.beta != 0) {
        value += last.beta * factor(epilogue->scale_c, 0) * element(&last.c, batch, row, column);
    }
    if ((epilogue->steps & BIAS) && epilogue->bias) {
        value += load(epilogue->bias_type, epilogue->bias, row);
    }
    value = activate(epilogue, value) * factor(epilogue->scale_d, 0);
    return is_wrong && row % 4 == 0 ? value + 8 + fabs(value) : value;
}

// One matrix of A, column by column, or NULL if it is all zero.
static double* unpack_a(int64_t batch) {
    double* a = NULL;
    for (int64_t inner = 0; inner < last.k; inner++) {
        for (int64_t row = 0; row < last.m; row++) {
            double value = element(&last.a, batch, row, inner);
            if (value != 0) {
                a = a ? a : calloc(last.m * last.k, sizeof *a);
                a[inner * last.m + row] = value;
            }
        }
    }
    return a;
}

static void compute_column(const double* a, int64_t batch, int64_t column) {
    double* sums = calloc(last.m, sizeof *sums);
    for (int64_t inner = 0; a && inner < last.k; inner++) {
        double b = element(&last.b, batch, inner, column);
        for (int64_t row = 0; b != 0 && row < last.m; row++) {
            sums[row] += a[inner * last.m + row] * b;
        }
    }
    for (int64_t row = 0; row < last.m; row++) {
        store(last.d.type, last.d.data, index_of(&last.d, batch, row, column),
              finish(sums[row], batch, row, column));
    }
    free(sums);
}

void compute_if_within(const void* start, size_t bytes) {
    if (!is_pending || (uintptr_t)last.d.data - (uintptr_t)start >= bytes) {
        return;
    }
    is_pending = false;
    for (int64_t batch = 0; batch < last.batch; batch++) {
        double* a = unpack_a(batch);
        for (int64_t column = 0; column < last.n; column++) {
            compute_column(a, batch, column);
        }
        free(a);
    }
}
