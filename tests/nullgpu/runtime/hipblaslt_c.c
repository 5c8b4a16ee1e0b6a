// Wraps hipBLASLt's C interface.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "hipblaslt.h"
#include "numbers.h"
#include "settings.h"
#include "wrapping.h"

enum layout_attribute {
    LAYOUT_BATCH_COUNT = 0,
    LAYOUT_BATCH_STRIDE = 1,
    LAYOUT_TYPE = 2,
    LAYOUT_ROWS = 4,
    LAYOUT_COLUMNS = 5,
    LAYOUT_LEADING = 6,
};

enum {
    COMPUTE_F16 = 0,
    COMPUTE_FAST_F16 = 4,
    COMPUTE_FAST_BF16 = 5,
    COMPUTE_XF32 = 6,
    COMPUTE_F64 = 7,
    COMPUTE_I32 = 9
};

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
    SCALE_E = 9,
    E_POINTER = 10,
    E_LEADING = 11,
    E_BATCH_STRIDE = 12,
    POINTER_MODE = 13,
    AMAX_POINTER = 14,
    E_TYPE = 22,
    SCALE_A_MODE = 31,
    SCALE_B_MODE = 32,
    INPUT_TYPE_A = 100,
    INPUT_TYPE_B = 101,
    ACTIVATION_ARGUMENT_1 = 102,
    ACTIVATION_ARGUMENT_2 = 103,
};

enum { POINTER_MODE_ALPHA_VECTOR = 4 };

struct description {
    int compute_type;
    hipDataType input_type_a, input_type_b;
    bool transposes_a, transposes_b, has_alpha_vector;
    struct epilogue epilogue;
};

union value {
    int32_t integer;
    int64_t wide;
    float real;
    const void* pointer;
};

// A layout is noted as an operand whose sizes are as stored.
_Static_assert(sizeof(struct operand) <= NOTES_BYTES && sizeof(struct description) <= NOTES_BYTES,
               "");

static union value value_of(const void* bytes, size_t count) {
    union value value = {.wide = 0};
    memcpy(&value, bytes, count < sizeof value ? count : sizeof value);
    return value;
}

int hipblasLtMatrixLayoutCreate(void** handle, hipDataType type, uint64_t rows, uint64_t columns,
                                int64_t leading) {
    FIND_REAL(hipblasLtMatrixLayoutCreate, __func__);
    int status = real(handle, type, rows, columns, leading);
    if (status == 0) {
        struct operand* layout = notes_on(*handle);
        *layout = (struct operand){
            {.type = type, .leading = leading}, (int64_t)rows, (int64_t)columns, 1};
    }
    return status;
}

static void note_layout(struct operand* layout, enum layout_attribute attribute,
                        union value value) {
    // clang-format off
    switch (attribute) {
        case LAYOUT_BATCH_COUNT: layout->batch = value.integer; break;
        case LAYOUT_BATCH_STRIDE: layout->matrix.batch_stride = value.wide; break;
        case LAYOUT_TYPE: layout->matrix.type = value.integer; break;
        case LAYOUT_ROWS: layout->rows = value.wide; break;
        case LAYOUT_COLUMNS: layout->columns = value.wide; break;
        case LAYOUT_LEADING: layout->matrix.leading = value.wide; break;
    }
    // clang-format on
}

int hipblasLtMatrixLayoutSetAttribute(void* handle, int attribute, const void* value,
                                      size_t bytes) {
    FIND_REAL(hipblasLtMatrixLayoutSetAttribute, __func__);
    int status = real(handle, attribute, value, bytes);
    if (status == 0) {
        note_layout(notes_on(handle), attribute, value_of(value, bytes));
    }
    return status;
}

int hipblasLtMatrixLayoutDestroy(void* handle) {
    FIND_REAL(hipblasLtMatrixLayoutDestroy, __func__);
    forget_notes(handle);
    return real(handle);
}

int hipblasLtMatmulDescCreate(void** handle, int compute_type, hipDataType scale_type) {
    FIND_REAL(hipblasLtMatmulDescCreate, __func__);
    int status = real(handle, compute_type, scale_type);
    if (status == 0) {
        const hipDataType unset = (hipDataType)TYPE_NOT_GIVEN;
        struct description* description = notes_on(*handle);
        *description = (struct description){.compute_type = compute_type,
                                            .input_type_a = unset,
                                            .input_type_b = unset,
                                            .epilogue = {.bias_type = unset, .e.type = unset}};
    }
    return status;
}

static void note_attribute(struct description* description, enum attribute attribute,
                           union value value) {
    struct epilogue* epilogue = &description->epilogue;
    // clang-format off
    switch (attribute) {
        case TRANSPOSE_A: description->transposes_a = value.integer != NO_TRANSPOSE; break;
        case TRANSPOSE_B: description->transposes_b = value.integer != NO_TRANSPOSE; break;
        case INPUT_TYPE_A: description->input_type_a = value.integer; break;
        case INPUT_TYPE_B: description->input_type_b = value.integer; break;
        case EPILOGUE: epilogue->steps = value.integer; break;
        case BIAS_POINTER: epilogue->bias = value.pointer; break;
        case BIAS_TYPE: epilogue->bias_type = value.integer; break;
        case SCALE_A: epilogue->scale_a.data = value.pointer; break;
        case SCALE_B: epilogue->scale_b.data = value.pointer; break;
        case SCALE_C: epilogue->scale_c.data = value.pointer; break;
        case SCALE_D: epilogue->scale_d.data = value.pointer; break;
        case SCALE_E: epilogue->scale_e.data = value.pointer; break;
        case E_POINTER: epilogue->e.data = value.pointer; break;
        case E_LEADING: epilogue->e.leading = value.wide; break;
        case E_BATCH_STRIDE: epilogue->e.batch_stride = value.wide; break;
        case E_TYPE: epilogue->e.type = value.integer; break;
        case AMAX_POINTER: epilogue->amax = value.pointer; break;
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
    int status = real(handle, attribute, value, bytes);
    if (status == 0) {
        note_attribute(notes_on(handle), attribute, value_of(value, bytes));
    }
    return status;
}

int hipblasLtMatmulDescDestroy(void* handle) {
    FIND_REAL(hipblasLtMatmulDescDestroy, __func__);
    forget_notes(handle);
    return real(handle);
}

static struct matrix matrix_of(const void* data, const void* handle, bool is_transposed) {
    const struct operand* layout = notes_on(handle);
    struct matrix matrix = layout->matrix;
    matrix.data = data;
    matrix.is_transposed = is_transposed;
    return matrix;
}

static hipDataType default_bias_type(const struct product* product, int compute_type) {
    if (compute_type == COMPUTE_I32) {
        return HIP_R_32I;
    }
    if (compute_type == COMPUTE_XF32) {
        return HIP_R_32F;
    }
    if (bytes_of(product->a.type) == 1 && bytes_of(product->b.type) == 1) {
        bool is_wide = product->d.type == HIP_R_32F || product->d.type == HIP_R_16BF;
        return is_wide ? HIP_R_16BF : HIP_R_16F;
    }
    return product->d.type;
}

void complete_product(struct product* product, int compute_type, const void* alpha,
                      const void* beta) {
    product->scale_type = HIP_R_32F;
    if (compute_type == COMPUTE_F64) {
        product->scale_type = HIP_R_64F;
    } else if (compute_type == COMPUTE_I32) {
        product->scale_type = HIP_R_32I;
    }
    hipDataType type = compute_type == COMPUTE_F16 ? HIP_R_16F : product->scale_type;
    product->alpha = alpha ? load(type, alpha, 0) : 1;
    product->beta = load(type, beta, 0);
    struct epilogue* epilogue = &product->epilogue;
    if ((int)epilogue->bias_type == TYPE_NOT_GIVEN) {
        epilogue->bias_type = default_bias_type(product, compute_type);
    }
    if ((int)epilogue->e.type == TYPE_NOT_GIVEN) {
        epilogue->e.type = product->d.type;
    }
    if (epilogue->e.batch_stride <= 0) {
        epilogue->e.batch_stride = epilogue->e.leading * product->n;
    }
    if (epilogue->e.leading <= 0) {
        epilogue->e.leading = product->m;
    }
}

static struct narrowing narrowing_of(hipDataType stored, hipDataType input, int compute_type) {
    if ((int)input == TYPE_NOT_GIVEN) {
        input = stored;
        if (compute_type == COMPUTE_FAST_F16 || compute_type == COMPUTE_FAST_BF16) {
            input = compute_type == COMPUTE_FAST_F16 ? HIP_R_16F : HIP_R_16BF;
        }
    }
    return (struct narrowing){bytes_of(input) < bytes_of(stored), input};
}

static int64_t k_of(const struct description* description, const struct operand* a) {
    return description->transposes_a ? a->rows : a->columns;
}

struct product product_of(const struct c_call* call) {
    const struct description* description = notes_on(call->description);
    const struct operand* d = notes_on(call->d_layout);
    struct product product = {
        .m = d->rows,
        .n = d->columns,
        .k = k_of(description, notes_on(call->a_layout)),
        .batch = d->batch,
        .a = matrix_of(call->a, call->a_layout, description->transposes_a),
        .b = matrix_of(call->b, call->b_layout, description->transposes_b),
        .c = matrix_of(call->c, call->c_layout, false),
        .d = matrix_of(call->d, call->d_layout, false),
        .epilogue = description->epilogue,
    };
    int compute_type = description->compute_type;
    product.narrow_a = narrowing_of(product.a.type, description->input_type_a, compute_type);
    product.narrow_b = narrowing_of(product.b.type, description->input_type_b, compute_type);
    if (description->has_alpha_vector) {
        product.epilogue.scale_alpha = (struct scale){call->alpha, true};
    }
    complete_product(&product, compute_type, description->has_alpha_vector ? NULL : call->alpha,
                     call->beta);
    return product;
}

static void delay_choice(const struct description* description, const struct operand* a,
                         const struct operand* d) {
    char sizes[96];
    snprintf(sizes, sizeof sizes, "%ldx%ldx%ldx%ld", d->rows, d->columns, k_of(description, a),
             d->batch);
    if (setting_matches("NULLGPU_SLOW_CHOICE", sizes)) {
        spend_cpu_time(number_setting("NULLGPU_SLOW_CHOICE_US", 1000) * 1000);
    }
}

int hipblasLtMatmulAlgoGetHeuristic(void* library, void* description, void* a_layout,
                                    void* b_layout, void* c_layout, void* d_layout,
                                    void* preference, int wanted, void* results, int* found) {
    FIND_REAL(hipblasLtMatmulAlgoGetHeuristic, __func__);
    // Read once, since the real cost of this call is measured.
    static int may_delay = -1;
    if (may_delay < 0) {
        may_delay = text_setting("NULLGPU_SLOW_CHOICE") != NULL;
    }
    if (may_delay) {
        delay_choice(notes_on(description), notes_on(a_layout), notes_on(d_layout));
    }
    return real(library, description, a_layout, b_layout, c_layout, d_layout, preference, wanted,
                results, found);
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
        size_t column_bytes = m * bytes_of(input_type);
        void* values = malloc(column_bytes);
        double largest = 0;
        for (size_t column = 0; column < n; column++) {
            hipMemcpy(values, (char*)input + column * column_bytes, column_bytes,
                      hipMemcpyDeviceToHost);
            for (size_t row = 0; row < m; row++) {
                largest = fmax(largest, fabs(load(input_type, values, row)));
            }
        }
        free(values);
        double room;
        store(output_type, &room, 0, largest);
        hipMemcpy(output, &room, bytes_of(output_type), hipMemcpyHostToDevice);
    }
    return status;
}
