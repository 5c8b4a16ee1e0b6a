// Wraps hipBLASLt's C interface.

#include <math.h>
#include <string.h>

#include "hipblaslt.h"
#include "numbers.h"
#include "wrapping.h"

enum { LAYOUT_BATCH_COUNT = 0, LAYOUT_BATCH_STRIDE = 1 };

enum attribute {
    TRANSPOSE_A = 0,
    TRANSPOSE_B = 1,
    EPILOGUE = 2,
    BIAS_POINTER = 3,
    BIAS_TYPE = 4,
    SCALE_A = 5,
    SCALE_B = 6,
    SCALE_C = 7,
    SCALE_D = 8,
    POINTER_MODE = 13,
    SCALE_A_MODE = 31,
    SCALE_B_MODE = 32,
    ACTIVATION_ARGUMENT_1 = 102,
    ACTIVATION_ARGUMENT_2 = 103,
};

enum { POINTER_MODE_ALPHA_VECTOR = 4 };

struct layout {
    struct matrix matrix;
    int64_t rows, columns, batch;
};

struct description {
    bool transposes_a, transposes_b, has_alpha_vector;
    struct epilogue epilogue;
};

_Static_assert(sizeof(struct layout) <= NOTES_BYTES && sizeof(struct description) <= NOTES_BYTES,
               "");

int hipblasLtMatrixLayoutCreate(void** handle, hipDataType type, uint64_t rows, uint64_t columns,
                                int64_t leading) {
    FIND_REAL(hipblasLtMatrixLayoutCreate, __func__);
    int status = real(handle, type, rows, columns, leading);
    struct layout* layout = notes_on(*handle);
    *layout =
        (struct layout){{.type = type, .leading = leading}, (int64_t)rows, (int64_t)columns, 1};
    return status;
}

int hipblasLtMatrixLayoutSetAttribute(void* handle, int attribute, const void* value,
                                      size_t bytes) {
    FIND_REAL(hipblasLtMatrixLayoutSetAttribute, __func__);
    struct layout* layout = notes_on(handle);
    if (attribute == LAYOUT_BATCH_COUNT) {
        layout->batch = *(const int32_t*)value;
    } else if (attribute == LAYOUT_BATCH_STRIDE) {
        layout->matrix.batch_stride = *(const int64_t*)value;
    }
    return real(handle, attribute, value, bytes);
}

int hipblasLtMatmulDescCreate(void** handle, int compute_type, hipDataType scale_type) {
    FIND_REAL(hipblasLtMatmulDescCreate, __func__);
    int status = real(handle, compute_type, scale_type);
    struct description* description = notes_on(*handle);
    *description = (struct description){.epilogue.bias_type = (hipDataType)TYPE_NOT_GIVEN};
    return status;
}

static void note_attribute(struct description* description, enum attribute attribute,
                           const void* bytes, size_t count) {
    union {
        int32_t integer;
        float real;
        const void* pointer;
    } value = {.pointer = NULL};
    memcpy(&value, bytes, count < sizeof value ? count : sizeof value);
    struct epilogue* epilogue = &description->epilogue;
    // clang-format off
    switch (attribute) {
        case TRANSPOSE_A: description->transposes_a = value.integer != NO_TRANSPOSE; break;
        case TRANSPOSE_B: description->transposes_b = value.integer != NO_TRANSPOSE; break;
        case EPILOGUE: epilogue->steps = value.integer; break;
        case BIAS_POINTER: epilogue->bias = value.pointer; break;
        case BIAS_TYPE: epilogue->bias_type = value.integer; break;
        case SCALE_A: epilogue->scale_a.data = value.pointer; break;
        case SCALE_B: epilogue->scale_b.data = value.pointer; break;
        case SCALE_C: epilogue->scale_c.data = value.pointer; break;
        case SCALE_D: epilogue->scale_d.data = value.pointer; break;
        case SCALE_A_MODE: epilogue->scale_a.is_vector = value.integer == SCALE_MODE_VECTOR; break;
        case SCALE_B_MODE: epilogue->scale_b.is_vector = value.integer == SCALE_MODE_VECTOR; break;
        case ACTIVATION_ARGUMENT_1: epilogue->clamp[0] = value.real; break;
        case ACTIVATION_ARGUMENT_2: epilogue->clamp[1] = value.real; break;
        case POINTER_MODE:
            description->has_alpha_vector = value.integer == POINTER_MODE_ALPHA_VECTOR;
            break;
    }
    // clang-format on
}

int hipblasLtMatmulDescSetAttribute(void* handle, int attribute, const void* value, size_t bytes) {
    FIND_REAL(hipblasLtMatmulDescSetAttribute, __func__);
    note_attribute(notes_on(handle), attribute, value, bytes);
    return real(handle, attribute, value, bytes);
}

static struct matrix matrix_of(void* data, const void* handle, bool is_transposed) {
    const struct layout* layout = notes_on(handle);
    struct matrix matrix = layout->matrix;
    matrix.data = data;
    matrix.is_transposed = is_transposed;
    return matrix;
}

void complete_product(struct product* product, const void* alpha, const void* beta) {
    hipDataType type = HIP_R_32F;
    if (product->a.type == HIP_R_64F) {
        type = HIP_R_64F;
    } else if (product->a.type == HIP_R_8I) {
        type = HIP_R_32I;
    }
    product->alpha = alpha ? load(type, alpha, 0) : 1;
    product->beta = load(type, beta, 0);
    if ((int)product->epilogue.bias_type == TYPE_NOT_GIVEN) {
        product->epilogue.bias_type = product->d.type;
    }
}

struct product product_of(const struct c_call* call) {
    const struct description* description = notes_on(call->description);
    const struct layout* a = notes_on(call->a_layout);
    const struct layout* d = notes_on(call->d_layout);
    struct product product = {
        .m = d->rows,
        .n = d->columns,
        .k = description->transposes_a ? a->rows : a->columns,
        .batch = d->batch,
        .a = matrix_of(call->a, call->a_layout, description->transposes_a),
        .b = matrix_of(call->b, call->b_layout, description->transposes_b),
        .c = matrix_of(call->c, call->c_layout, false),
        .d = matrix_of(call->d, call->d_layout, false),
        .epilogue = description->epilogue,
    };
    if (description->has_alpha_vector) {
        product.epilogue.scale_alpha = (struct scale){call->alpha, true};
    }
    complete_product(&product, description->has_alpha_vector ? NULL : call->alpha, call->beta);
    return product;
}

int hipblasLtMatmul(void* library, void* description, const void* alpha, void* a, void* a_layout,
                    void* b, void* b_layout, const void* beta, void* c, void* c_layout, void* d,
                    void* d_layout, void* algorithm, void* workspace, size_t workspace_bytes,
                    hipStream_t stream) {
    FIND_REAL(hipblasLtMatmul, __func__);
    int status = real(library, description, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d,
                      d_layout, algorithm, workspace, workspace_bytes, stream);
    if (status == 0) {
        struct c_call call = {description, alpha,    beta,     a,        b,       c,
                              d,           a_layout, b_layout, c_layout, d_layout};
        struct product product = product_of(&call);
        remember_product(&product);
    }
    return status;
}

int hipblasltExtAMax(hipDataType input_type, hipDataType output_type, void* output, void* input,
                     uint32_t m, uint32_t n, hipStream_t stream) {
    FIND_REAL(hipblasltExtAMax, __func__);
    // The client calls it many times on the same data.
    static const void* answered;
    int status = real(input_type, output_type, output, input, m, n, stream);
    if (status == 0 && output != answered) {
        answered = output;
        double largest = 0;
        for (size_t i = 0; i < (size_t)m * n; i++) {
            largest = fmax(largest, fabs(load(input_type, input, i)));
        }
        store(output_type, output, 0, largest);
    }
    return status;
}
