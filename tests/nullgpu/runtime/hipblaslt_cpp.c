// Wraps hipBLASLt's C++ interface, by its mangled names. A method's first argument is its object.

#include <stdio.h>
#include <string.h>

#include "hipblaslt.h"
#include "wrapping.h"

#define SET_PROBLEM "_ZN13hipblaslt_ext4Gemm10setProblemE"
#define SET_DESCRIBED_PROBLEM \
    SET_PROBLEM               \
    "P27hipblasLtMatmulDescOpaque_tPKvS4_P29hipblasLtMatrixLayoutOpaque_tS4_S6_S4_S4_S6_PvS6_"
#define SET_SIZED_PROBLEM \
    SET_PROBLEM "llllllllllllRNS_12GemmEpilogueERNS_10GemmInputsERNS_15GemmProblemTypeE"
#define RUN "_ZN13hipblaslt_ext12GemmInstance3runEP12ihipStream_tP11ihipEvent_tS4_"

_Static_assert(sizeof(struct product) <= NOTES_BYTES, "");

static void* getter(const char* class_name, const char* method) {
    char symbol[128];
    snprintf(symbol, sizeof symbol, "_ZNK13hipblaslt_ext%zu%s%zu%sEv", strlen(class_name),
             class_name, strlen(method), method);
    return real_function(symbol);
}

static void* input(const void* inputs, const char* method) {
    return ((void* (*)(const void*))getter("GemmInputs", method))(inputs);
}

static int type_setting(const void* types, const char* method) {
    return ((int (*)(const void*))getter("GemmProblemType", method))(types);
}

static int epilogue_setting(const void* epilogue, const char* method) {
    return ((int (*)(const void*))getter("GemmEpilogue", method))(epilogue);
}

// The library throws when it is asked for the mode of a scale that was never set.
static struct scale scale_of(const void* epilogue, const void* values, const char* mode) {
    return (struct scale){values, values && epilogue_setting(epilogue, mode) == SCALE_MODE_VECTOR};
}

static struct epilogue epilogue_of(const void* epilogue, const void* inputs) {
    return (struct epilogue){
        .steps = epilogue_setting(epilogue, "getMode"),
        .bias = input(inputs, "getBias"),
        .bias_type = epilogue_setting(epilogue, "getBiasDataType"),
        .scale_a = scale_of(epilogue, input(inputs, "getScaleA"), "getScalingAType"),
        .scale_b = scale_of(epilogue, input(inputs, "getScaleB"), "getScalingBType"),
        .scale_c = {input(inputs, "getScaleC"), false},
        .scale_d = {input(inputs, "getScaleD"), false},
        .scale_alpha = {input(inputs, "getScaleAlphaVec"), true},
        .scale_e = {input(inputs, "getScaleAux"), false},
        .e = {input(inputs, "getAux"), epilogue_setting(epilogue, "getAuxDataType"),
              epilogue_setting(epilogue, "getAuxLeadingDimension"),
              epilogue_setting(epilogue, "getAuxBatchStride"), false},
        .amax = input(inputs, "getAmaxD"),
    };
}

int set_sized_problem(void*, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t,
                      int64_t, int64_t, int64_t, int64_t, void*, void*,
                      void*) __asm__(SET_SIZED_PROBLEM);

int set_sized_problem(void* gemm, int64_t m, int64_t n, int64_t k, int64_t batch, int64_t lda,
                      int64_t ldb, int64_t ldc, int64_t ldd, int64_t stride_a, int64_t stride_b,
                      int64_t stride_c, int64_t stride_d, void* epilogue, void* inputs,
                      void* types) {
    FIND_REAL(set_sized_problem, SET_SIZED_PROBLEM);
    struct product* product = notes_on(gemm);
    *product = (struct product){
        .m = m,
        .n = n,
        .k = k,
        .batch = batch,
        .a = {input(inputs, "getA"), type_setting(types, "getTypeA"), lda, stride_a,
              type_setting(types, "getOpA") != NO_TRANSPOSE},
        .b = {input(inputs, "getB"), type_setting(types, "getTypeB"), ldb, stride_b,
              type_setting(types, "getOpB") != NO_TRANSPOSE},
        .c = {input(inputs, "getC"), type_setting(types, "getTypeC"), ldc, stride_c, false},
        .d = {input(inputs, "getD"), type_setting(types, "getTypeD"), ldd, stride_d, false},
        .epilogue = epilogue_of(epilogue, inputs),
    };
    complete_product(product, type_setting(types, "getTypeCompute"), input(inputs, "getAlpha"),
                     input(inputs, "getBeta"));
    return real(gemm, m, n, k, batch, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d,
                epilogue, inputs, types);
}

// The mixed interface: C's descriptions, given to a C++ object.
int set_described_problem(void*, void*, const void*, void*, void*, void*, void*, const void*, void*,
                          void*, void*, void*) __asm__(SET_DESCRIBED_PROBLEM);

int set_described_problem(void* gemm, void* description, const void* alpha, void* a, void* a_layout,
                          void* b, void* b_layout, const void* beta, void* c, void* c_layout,
                          void* d, void* d_layout) {
    FIND_REAL(set_described_problem, SET_DESCRIBED_PROBLEM);
    struct c_call call = {description, alpha,    beta,     a,        b,       c,
                          d,           a_layout, b_layout, c_layout, d_layout};
    *(struct product*)notes_on(gemm) = product_of(&call);
    return real(gemm, description, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d, d_layout);
}

int run_gemm(void*, hipStream_t, hipEvent_t, hipEvent_t) __asm__(RUN);

int run_gemm(void* gemm, hipStream_t stream, hipEvent_t start, hipEvent_t stop) {
    FIND_REAL(run_gemm, RUN);
    int status = real(gemm, stream, start, stop);
    if (status == 0) {
        remember_product(notes_on(gemm));
    }
    return status;
}
