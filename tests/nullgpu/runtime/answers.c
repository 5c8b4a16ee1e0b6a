#include "answers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"
#include "numbers.h"
#include "settings.h"
#include "wrapping.h"

enum {
    // A timing loop writes to any number of rotating buffers. The first few and the last count.
    MOST_PENDING = 8,
    // A GEMM is small up to this many multiplications, and finishing an element counts as some.
    SMALL_WORK = 1 << 26,
    WORK_TO_FINISH = 64,
    SMALL_READ_ELEMENTS = 64,
};

// What a large read of a large GEMM gives for each element. Every type holds it.
static const double PLACEHOLDER = 1;

// One output of one GEMM.
struct answer {
    struct source source;
    struct product product;
    enum output output;
    struct operand operand;
    // With what the output held before, which shows between its columns.
    struct extents inputs;
};

// Goes through the parts of an answer's columns that lie in a range of its elements.
struct walk {
    const struct answer* answer;
    int64_t start, end;
    int64_t batch, last_batch, column;
};

static struct product pending[MOST_PENDING];
static int pending_count;

static enum fault chosen_fault(void) {
    static const char* const NAMES[] = {
        [WRONG_ROWS] = "rows",   [UNWRITTEN_EDGE] = "edge", [ONE_NAN] = "nan",
        [WRONG_BATCH] = "batch", [SHORT_K] = "k",           [OVERRUN] = "overrun",
    };
    const char* name = text_setting("NULLGPU_WRONG_KIND");
    for (enum fault fault = WRONG_ROWS; fault <= OVERRUN; fault++) {
        if (!name || strcmp(name, NAMES[fault]) == 0) {
            return fault;
        }
    }
    refuse_setting("NULLGPU_WRONG_KIND");
}

void remember_product(const struct product* product) {
    int place = 0;
    while (place < pending_count && pending[place].d.data != product->d.data) {
        place++;
    }
    place = place < MOST_PENDING ? place : MOST_PENDING - 1;
    pending_count += place == pending_count;
    pending[place] = *product;
    pending[place].fault = last_gemm_was_wrong() ? chosen_fault() : NO_FAULT;
}

static enum fault fault_of(const struct answer* answer) {
    return answer->output == OUTPUT_D ? answer->product.fault : NO_FAULT;
}

static int64_t rows_written(const struct answer* answer) {
    enum fault fault = fault_of(answer);
    return answer->operand.rows + (fault == OVERRUN) - (fault == UNWRITTEN_EDGE);
}

static int64_t index_of(const struct answer* answer, struct segment segment) {
    const struct matrix* matrix = &answer->operand.matrix;
    return segment.batch * matrix->batch_stride + segment.column * matrix->leading +
           segment.first_row;
}

// The first of some runs of `length` elements, `distance` apart, that ends after `index`.
static int64_t first_run_after(int64_t index, int64_t length, int64_t distance) {
    return index < length || distance <= 0 ? 0 : (index - length) / distance + 1;
}

static struct walk walk_over(const struct answer* answer, int64_t start, int64_t end) {
    const struct operand* operand = &answer->operand;
    int64_t stride = operand->matrix.batch_stride;
    struct walk walk = {answer, start, end, operand->batch - 1, operand->batch - 1, 0};
    if (stride > 0) {
        int64_t length = (operand->columns - 1) * operand->matrix.leading + rows_written(answer);
        walk.batch = first_run_after(start, length, stride);
        if ((end - 1) / stride < walk.last_batch) {
            walk.last_batch = (end - 1) / stride;
        }
    }
    return walk;
}

static bool next_segment(struct walk* walk, struct segment* segment) {
    const struct operand* operand = &walk->answer->operand;
    int64_t rows = rows_written(walk->answer);
    for (; rows > 0 && walk->batch <= walk->last_batch; walk->batch++, walk->column = 0) {
        int64_t origin = walk->batch * operand->matrix.batch_stride;
        if (walk->column == 0) {
            walk->column = first_run_after(walk->start - origin, rows, operand->matrix.leading);
        }
        int64_t top = origin + walk->column * operand->matrix.leading;
        if (walk->column < operand->columns && top < walk->end) {
            int64_t first_row = walk->start > top ? walk->start - top : 0;
            int64_t end_row = walk->end - top < rows ? walk->end - top : rows;
            *segment =
                (struct segment){walk->batch, walk->column++, first_row, end_row - first_row};
            return true;
        }
    }
    return false;
}

static bool has_gaps(struct walk walk) {
    int64_t covered = walk.start;
    struct segment segment;
    while (next_segment(&walk, &segment) && index_of(walk.answer, segment) <= covered) {
        covered = index_of(walk.answer, segment) + segment.rows;
    }
    return covered < walk.end;
}

// AMD's clients read all of D at once, and their large matrices are zero, which is cheap.
static bool is_computed(const struct answer* answer, int64_t elements_read) {
    const struct product* product = &answer->product;
    double work = (double)product->m * product->n * product->batch * (product->k + WORK_TO_FINISH);
    return work <= SMALL_WORK || is_linked_to_client() ||
           (elements_read <= SMALL_READ_ELEMENTS && answer->output != OUTPUT_AMAX);
}

static void store_computed(const struct answer* answer, struct segment segment, struct panel* panel,
                           char* out) {
    enum fault fault = fault_of(answer);
    bool is_wrong_batch = fault == WRONG_BATCH && segment.batch == answer->product.batch - 1;
    if (segment.first_row + segment.rows > answer->operand.rows) {
        segment.rows--;
        store(answer->operand.matrix.type, out, segment.rows, PLACEHOLDER);
    }
    if (segment.rows == 0) {
        return;
    }
    double* values = malloc(segment.rows * sizeof *values);
    compute_segment(&answer->product, &answer->inputs, answer->output, segment, panel, values);
    for (int64_t i = 0; i < segment.rows; i++) {
        bool is_wrong = is_wrong_batch || (fault == WRONG_ROWS && (segment.first_row + i) % 4 == 0);
        store(answer->operand.matrix.type, out, i,
              is_wrong ? values[i] + 8 + fabs(values[i]) : values[i]);
    }
    free(values);
}

// Away from the edges and the middle, where a sample would look.
static int64_t index_of_nan(const struct answer* answer) {
    const struct operand* d = &answer->operand;
    return index_of(answer, (struct segment){d->batch / 3, d->columns * 5 / 7, d->rows * 3 / 7, 1});
}

static void compute_elements(const struct answer* answer, int64_t start, int64_t end, char* out) {
    const struct matrix* matrix = &answer->operand.matrix;
    size_t width = bytes_of(matrix->type);
    struct walk walk = walk_over(answer, start, end);
    if (has_gaps(walk)) {
        read_bytes(&answer->inputs, (uintptr_t)matrix->data + start * width, (end - start) * width,
                   out);
    }
    double placeholder;
    store(matrix->type, &placeholder, 0, PLACEHOLDER);
    bool is_exact = is_computed(answer, end - start);
    struct panel panel = {0};
    struct segment segment;
    while (next_segment(&walk, &segment)) {
        char* target = out + (index_of(answer, segment) - start) * width;
        if (is_exact) {
            store_computed(answer, segment, &panel, target);
        } else {
            memcpy(target, &placeholder, width);
            repeat_start(target, width, segment.rows * width);
        }
    }
    free_panel(&panel);
    int64_t spoiled = index_of_nan(answer);
    if (fault_of(answer) == ONE_NAN && spoiled >= start && spoiled < end) {
        store(matrix->type, out, spoiled - start, NAN);
    }
}

static void compute_bytes(const struct source* source, uintptr_t start, size_t bytes, char* out) {
    const struct answer* answer = (const struct answer*)source;
    size_t width = bytes_of(answer->operand.matrix.type);
    size_t offset = start - (uintptr_t)answer->operand.matrix.data;
    int64_t first = offset / width;
    int64_t end = (offset + bytes + width - 1) / width;
    if ((end - first) * width == bytes) {
        compute_elements(answer, first, end, out);
        return;
    }
    char* whole = malloc((end - first) * width);
    compute_elements(answer, first, end, whole);
    memcpy(out, whole + offset % width, bytes);
    free(whole);
}

static void free_answer(struct source* source) {
    free_extents(&((struct answer*)source)->inputs);
    free(source);
}

static size_t bytes_written(const struct answer* answer) {
    size_t overrun = fault_of(answer) == OVERRUN ? bytes_of(answer->operand.matrix.type) : 0;
    return span_of(&answer->operand) + overrun;
}

// NULL if the product has no such output.
static struct answer* new_answer(const struct product* product, enum output output,
                                 const struct extents* memory) {
    struct operand operand = output_of(product, output);
    if (span_of(&operand) == 0) {
        return NULL;
    }
    struct answer* answer = malloc(sizeof *answer);
    *answer = (struct answer){.product = *product, .output = output, .operand = operand};
    uintptr_t start = (uintptr_t)operand.matrix.data;
    copy_inputs(product, &answer->inputs, memory);
    copy_extents(&answer->inputs, start, memory, start, bytes_written(answer));
    answer->source = (struct source){.inputs = &answer->inputs,
                                     .depth = depth_of(&answer->inputs) + 1,
                                     .compute = compute_bytes,
                                     .destroy = free_answer};
    return answer;
}

void write_answers(struct extents* memory) {
    for (int i = 0; i < pending_count; i++) {
        // D may be C, so each output takes its inputs before any is written.
        struct answer* answers[OUTPUT_COUNT];
        for (enum output output = 0; output < OUTPUT_COUNT; output++) {
            answers[output] = new_answer(&pending[i], output, memory);
        }
        for (enum output output = 0; output < OUTPUT_COUNT; output++) {
            struct answer* answer = answers[output];
            if (answer) {
                write_source(memory, (uintptr_t)answer->operand.matrix.data, bytes_written(answer),
                             &answer->source);
            }
        }
    }
    pending_count = 0;
}
