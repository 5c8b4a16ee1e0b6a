#include "product.h"

#include <math.h>
#include <stdlib.h>

#include "numbers.h"

// The part of K that SHORT_K drops: one step of a usual kernel's loop.
enum { K_SLICE = 32 };

static struct operand a_of(const struct product* product) {
    return (struct operand){product->a, product->m, product->k, product->batch};
}

static struct operand b_of(const struct product* product) {
    return (struct operand){product->b, product->k, product->n, product->batch};
}

static struct operand like_d(const struct product* product, struct matrix matrix, bool is_used) {
    matrix.data = is_used ? matrix.data : NULL;
    return (struct operand){matrix, product->m, product->n, product->batch};
}

static struct operand vector(const void* data, hipDataType type, int64_t length) {
    return (struct operand){{.data = data, .type = type, .leading = length}, length, 1, 1};
}

static struct operand scale_of(const struct product* product, struct scale scale, int64_t length) {
    return vector(scale.data, product->scale_type, scale.is_vector ? length : 1);
}

static struct operand bias_of(const struct product* product, unsigned steps) {
    const struct epilogue* epilogue = &product->epilogue;
    return vector((epilogue->steps & steps) ? epilogue->bias : NULL, epilogue->bias_type,
                  (epilogue->steps & BIAS_GRADIENT_OF_B) ? product->n : product->m);
}

static uintptr_t address_of(const struct matrix* matrix, int64_t batch, int64_t row,
                            int64_t column) {
    int64_t within =
        matrix->is_transposed ? column + row * matrix->leading : row + column * matrix->leading;
    return (uintptr_t)matrix->data +
           (batch * matrix->batch_stride + within) * bytes_of(matrix->type);
}

size_t span_of(const struct operand* operand) {
    const struct matrix* matrix = &operand->matrix;
    if (!matrix->data || operand->rows <= 0 || operand->columns <= 0 || operand->batch <= 0) {
        return 0;
    }
    return address_of(matrix, operand->batch - 1, operand->rows - 1, operand->columns - 1) +
           bytes_of(matrix->type) - (uintptr_t)matrix->data;
}

struct operand output_of(const struct product* product, enum output output) {
    const struct epilogue* epilogue = &product->epilogue;
    switch (output) {
        case OUTPUT_E:
            return like_d(product, epilogue->e,
                          (epilogue->steps & (AUXILIARY | GELU_GRADIENT)) == AUXILIARY);
        case OUTPUT_BIAS_GRADIENT:
            return bias_of(product, BIAS_GRADIENT_OF_A | BIAS_GRADIENT_OF_B | BIAS_GRADIENT_OF_D);
        case OUTPUT_AMAX:
            return vector(epilogue->amax, product->scale_type, 1);
        default:
            return like_d(product, product->d, true);
    }
}

void copy_inputs(const struct product* product, struct extents* to, const struct extents* from) {
    const struct epilogue* epilogue = &product->epilogue;
    const struct operand inputs[] = {
        a_of(product),
        b_of(product),
        like_d(product, product->c, product->beta != 0),
        like_d(product, epilogue->e, epilogue->steps & GELU_GRADIENT),
        bias_of(product, BIAS),
        scale_of(product, epilogue->scale_a, product->m),
        scale_of(product, epilogue->scale_b, product->n),
        scale_of(product, epilogue->scale_c, 1),
        scale_of(product, epilogue->scale_d, 1),
        scale_of(product, epilogue->scale_e, 1),
        scale_of(product, epilogue->scale_alpha, product->m),
    };
    for (size_t i = 0; i < sizeof inputs / sizeof inputs[0]; i++) {
        uintptr_t start = (uintptr_t)inputs[i].matrix.data;
        if (span_of(&inputs[i]) > 0) {
            copy_extents(to, start, from, start, span_of(&inputs[i]));
        }
    }
}

static double* new_numbers(int64_t count) { return calloc(count + 1, sizeof(double)); }

static void read_column(const struct extents* inputs, const struct matrix* matrix,
                        struct segment segment, double* out) {
    read_numbers(inputs, matrix->type,
                 address_of(matrix, segment.batch, segment.first_row, segment.column),
                 matrix->is_transposed ? matrix->leading : 1, segment.rows, out);
}

static void read_row(const struct extents* inputs, const struct matrix* matrix, int64_t batch,
                     int64_t row, int64_t columns, double* out) {
    read_numbers(inputs, matrix->type, address_of(matrix, batch, row, 0),
                 matrix->is_transposed ? 1 : matrix->leading, columns, out);
}

static double factor(const struct product* product, const struct extents* inputs,
                     struct scale scale, int64_t index) {
    double value = 1;
    if (scale.data) {
        size_t offset = scale.is_vector ? index * bytes_of(product->scale_type) : 0;
        read_numbers(inputs, product->scale_type, (uintptr_t)scale.data + offset, 1, 1, &value);
    }
    return value;
}

// An input is scaled before it is narrowed, which is what keeps it in range.
static void scale_input(double* values, int64_t count, double scale, struct narrowing narrowing) {
    for (int64_t i = 0; i < count; i++) {
        values[i] *= scale;
        if (narrowing.is_used) {
            values[i] = rounded(narrowing.type, values[i]);
        }
    }
}

static bool is_zero(const struct extents* inputs, struct operand operand) {
    return is_all_zero(inputs, (uintptr_t)operand.matrix.data, span_of(&operand));
}

static double* unpack_a(const struct product* product, const struct extents* inputs,
                        struct segment segment) {
    if (product->alpha == 0 || is_zero(inputs, a_of(product)) || is_zero(inputs, b_of(product))) {
        return NULL;
    }
    double* a = new_numbers(segment.rows * product->k);
    double* values = new_numbers(product->k);
    for (int64_t i = 0; i < segment.rows; i++) {
        int64_t row = segment.first_row + i;
        read_row(inputs, &product->a, segment.batch, row, product->k, values);
        scale_input(values, product->k, factor(product, inputs, product->epilogue.scale_a, row),
                    product->narrow_a);
        for (int64_t inner = 0; inner < product->k; inner++) {
            a[inner * segment.rows + i] = values[inner];
        }
    }
    free(values);
    return a;
}

void free_panel(struct panel* panel) {
    free(panel->a);
    free(panel->scales);
    free(panel->bias);
}

static void update_panel(const struct product* product, const struct extents* inputs,
                         struct segment segment, struct panel* panel) {
    if (panel->segment.batch == segment.batch && panel->segment.first_row == segment.first_row &&
        panel->segment.rows == segment.rows) {
        return;
    }
    free_panel(panel);
    *panel = (struct panel){segment, unpack_a(product, inputs, segment), new_numbers(segment.rows),
                            new_numbers(segment.rows)};
    for (int64_t i = 0; i < segment.rows; i++) {
        panel->scales[i] = product->alpha * factor(product, inputs, product->epilogue.scale_alpha,
                                                   segment.first_row + i);
    }
    struct operand bias = bias_of(product, BIAS);
    if (bias.matrix.data) {
        read_column(inputs, &bias.matrix, (struct segment){0, 0, segment.first_row, segment.rows},
                    panel->bias);
    }
}

static void add_products(const struct product* product, const struct extents* inputs,
                         struct segment segment, const double* restrict a, double* restrict sums) {
    double* b = new_numbers(product->k);
    read_column(inputs, &product->b, (struct segment){segment.batch, segment.column, 0, product->k},
                b);
    scale_input(b, product->k, factor(product, inputs, product->epilogue.scale_b, segment.column),
                product->narrow_b);
    int64_t depth = product->k - (product->fault == SHORT_K ? K_SLICE : 0);
    for (int64_t inner = 0; inner < depth; inner++) {
        double weight = b[inner];
        for (int64_t i = 0; i < segment.rows; i++) {
            sums[i] += a[inner * segment.rows + i] * weight;
        }
    }
    free(b);
}

static void compute_before_activation(const struct product* product, const struct extents* inputs,
                                      struct segment segment, struct panel* panel, double* out) {
    update_panel(product, inputs, segment, panel);
    double* sums = new_numbers(segment.rows);
    if (panel->a) {
        add_products(product, inputs, segment, panel->a, sums);
    }
    double* c = new_numbers(segment.rows);
    double beta = 0;
    if (product->beta != 0) {
        read_column(inputs, &product->c, segment, c);
        beta = product->beta * factor(product, inputs, product->epilogue.scale_c, 0);
    }
    for (int64_t i = 0; i < segment.rows; i++) {
        out[i] = sums[i] * panel->scales[i] + beta * c[i] + panel->bias[i];
    }
    free(c);
    free(sums);
}

static const double GELU_CUBIC = 0.044715;

static double gelu_tanh(double x) { return tanh(sqrt(2 / M_PI) * (x + GELU_CUBIC * x * x * x)); }

static double gelu_slope(double x) {
    double t = gelu_tanh(x);
    return (1 + t) / 2 + x / 2 * (1 - t * t) * sqrt(2 / M_PI) * (1 + 3 * GELU_CUBIC * x * x);
}

static double activate(const struct epilogue* epilogue, double x) {
    if (epilogue->steps & RELU) {
        return fmax(x, 0);
    }
    if (epilogue->steps & GELU) {
        return x / 2 * (1 + gelu_tanh(x));
    }
    if (epilogue->steps & SWISH) {
        return x / (1 + exp(-x));
    }
    if (epilogue->steps & SIGMOID) {
        return 1 / (1 + exp(-x));
    }
    if (epilogue->steps & CLAMP) {
        return fmax(epilogue->clamp[0], fmin(x, epilogue->clamp[1]));
    }
    return x;
}

// D, before its own scale.
static void compute_activated(const struct product* product, const struct extents* inputs,
                              struct segment segment, struct panel* panel, double* out) {
    const struct epilogue* epilogue = &product->epilogue;
    compute_before_activation(product, inputs, segment, panel, out);
    if (epilogue->steps & GELU_GRADIENT) {
        double* e = new_numbers(segment.rows);
        read_column(inputs, &epilogue->e, segment, e);
        for (int64_t i = 0; i < segment.rows; i++) {
            out[i] *= gelu_slope(e[i]);
        }
        free(e);
        return;
    }
    for (int64_t i = 0; i < segment.rows; i++) {
        out[i] = activate(epilogue, out[i]);
    }
}

static double largest_magnitude(const struct product* product, const struct extents* inputs,
                                struct panel* panel) {
    double* values = new_numbers(product->m);
    double largest = 0;
    for (int64_t batch = 0; batch < product->batch; batch++) {
        for (int64_t column = 0; column < product->n; column++) {
            compute_activated(product, inputs, (struct segment){batch, column, 0, product->m},
                              panel, values);
            for (int64_t row = 0; row < product->m; row++) {
                largest = fmax(largest, fabs(values[row]));
            }
        }
    }
    free(values);
    return largest;
}

// The reference has bias gradients for one batch only.
static void sum_rows_of_d(const struct product* product, const struct extents* inputs,
                          struct segment segment, struct panel* panel, double* out) {
    double* values = new_numbers(segment.rows);
    for (segment.column = 0; segment.column < product->n; segment.column++) {
        compute_segment(product, inputs, OUTPUT_D, segment, panel, values);
        for (int64_t i = 0; i < segment.rows; i++) {
            out[i] = (segment.column > 0 ? out[i] : 0) + values[i];
        }
    }
    free(values);
}

static void sum_over_k(const struct product* product, const struct extents* inputs,
                       struct segment segment, double* out) {
    double* values = new_numbers(product->k);
    for (int64_t i = 0; i < segment.rows; i++) {
        int64_t index = segment.first_row + i;
        if (product->epilogue.steps & BIAS_GRADIENT_OF_A) {
            read_row(inputs, &product->a, 0, index, product->k, values);
        } else {
            read_column(inputs, &product->b, (struct segment){0, index, 0, product->k}, values);
        }
        out[i] = 0;
        for (int64_t inner = 0; inner < product->k; inner++) {
            out[i] += values[inner];
        }
    }
    free(values);
}

void compute_segment(const struct product* product, const struct extents* inputs,
                     enum output output, struct segment segment, struct panel* panel, double* out) {
    const struct epilogue* epilogue = &product->epilogue;
    double scale = 1;
    if (output == OUTPUT_D) {
        compute_activated(product, inputs, segment, panel, out);
        scale = factor(product, inputs, epilogue->scale_d, 0);
    } else if (output == OUTPUT_E) {
        compute_before_activation(product, inputs, segment, panel, out);
        scale = factor(product, inputs, epilogue->scale_e, 0);
    } else if (output == OUTPUT_AMAX) {
        out[0] = largest_magnitude(product, inputs, panel);
    } else if (epilogue->steps & BIAS_GRADIENT_OF_D) {
        sum_rows_of_d(product, inputs, segment, panel, out);
    } else {
        sum_over_k(product, inputs, segment, out);
    }
    for (int64_t i = 0; i < segment.rows; i++) {
        out[i] *= scale;
    }
}
