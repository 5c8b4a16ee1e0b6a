// Wraps rocBLAS's two general GEMM functions.

#include "answers.h"
#include "kernels.h"
#include "memory.h"
#include "wrapping.h"

enum { F16 = 150, F32 = 151, F64 = 152, I8 = 160, I32 = 162, BF16 = 168 };

// Complex types are timed, but get no right answer.
static hipDataType hip_type(int type) {
    switch (type) {
        case F16:
            return HIP_R_16F;
        case F64:
            return HIP_R_64F;
        case I8:
            return HIP_R_8I;
        case I32:
            return HIP_R_32I;
        case BF16:
            return HIP_R_16BF;
        case F32:
        default:
            return HIP_R_32F;
    }
}

static int finish(int status, struct product* product, int compute_type, const void* alpha,
                  const void* beta) {
    announce_sizes((struct sizes){0});
    // A query of the workspace's size has another status.
    if (status == 0 && alpha && beta) {
        product->alpha = read_number(hip_type(compute_type), alpha);
        product->beta = read_number(hip_type(compute_type), beta);
        remember_product(product);
    }
    return status;
}

int rocblas_gemm_ex(void* library, int op_a, int op_b, int m, int n, int k, const void* alpha,
                    void* a, int a_type, int lda, void* b, int b_type, int ldb, const void* beta,
                    void* c, int c_type, int ldc, void* d, int d_type, int ldd, int compute_type,
                    int method, int solution, unsigned flags) {
    FIND_REAL(rocblas_gemm_ex, __func__);
    struct product product = {
        .m = m,
        .n = n,
        .k = k,
        .batch = 1,
        .a = {a, hip_type(a_type), lda, 0, op_a != NO_TRANSPOSE},
        .b = {b, hip_type(b_type), ldb, 0, op_b != NO_TRANSPOSE},
        .c = {c, hip_type(c_type), ldc, 0, false},
        .d = {d, hip_type(d_type), ldd, 0, false},
    };
    announce_sizes((struct sizes){m, n, 1, k});
    int status = real(library, op_a, op_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                      c_type, ldc, d, d_type, ldd, compute_type, method, solution, flags);
    return finish(status, &product, compute_type, alpha, beta);
}

int rocblas_gemm_strided_batched_ex(void* library, int op_a, int op_b, int m, int n, int k,
                                    const void* alpha, void* a, int a_type, int lda,
                                    int64_t stride_a, void* b, int b_type, int ldb,
                                    int64_t stride_b, const void* beta, void* c, int c_type,
                                    int ldc, int64_t stride_c, void* d, int d_type, int ldd,
                                    int64_t stride_d, int batch, int compute_type, int method,
                                    int solution, unsigned flags) {
    FIND_REAL(rocblas_gemm_strided_batched_ex, __func__);
    struct product product = {
        .m = m,
        .n = n,
        .k = k,
        .batch = batch,
        .a = {a, hip_type(a_type), lda, stride_a, op_a != NO_TRANSPOSE},
        .b = {b, hip_type(b_type), ldb, stride_b, op_b != NO_TRANSPOSE},
        .c = {c, hip_type(c_type), ldc, stride_c, false},
        .d = {d, hip_type(d_type), ldd, stride_d, false},
    };
    announce_sizes((struct sizes){m, n, batch, k});
    int status = real(library, op_a, op_b, m, n, k, alpha, a, a_type, lda, stride_a, b, b_type, ldb,
                      stride_b, beta, c, c_type, ldc, stride_c, d, d_type, ldd, stride_d, batch,
                      compute_type, method, solution, flags);
    return finish(status, &product, compute_type, alpha, beta);
}
