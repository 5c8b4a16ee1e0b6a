// Stands in for rocblas-gemm-tune, which Debian does not package. It reads one record of a profile,
// times each solution that the real library lists, and prints the fastest as that program does.

#include <hip/hip_runtime_api.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NO_TRANSPOSE = 111, TRANSPOSE = 112, CONJUGATE_TRANSPOSE = 113 };
enum { F16 = 150, F32 = 151, F64 = 152, I8 = 160, I32 = 162, BF16 = 168 };
enum { BY_SOLUTION_INDEX = 1 };

#define GEMM_PARAMETERS                                                                     \
    void*, int, int, int, int, int, const void*, void*, int, int, int64_t, void*, int, int, \
        int64_t, const void*, void*, int, int, int64_t, void*, int, int, int64_t, int, int, int

int rocblas_create_handle(void** handle);
int rocblas_gemm_strided_batched_ex(GEMM_PARAMETERS, int solution, unsigned flags);
int rocblas_gemm_strided_batched_ex_get_solutions(GEMM_PARAMETERS, unsigned flags, int* list,
                                                  int* count);

static char record[4096];

static void fail(const char* what) {
    fprintf(stderr, "rocblas-gemm-tune ERROR: %s\n", what);
    exit(1);
}

// The value of a key of the record, or the default.
static const char* text(const char* key, const char* usual) {
    char label[64];
    snprintf(label, sizeof label, " %s: ", key);
    const char* found = strstr(record, label);
    if (!found) {
        return usual;
    }
    found += strlen(label);
    found += strspn(found, "'");
    return strndup(found, strcspn(found, "',} "));
}

static int64_t number(const char* key, const char* usual) { return atoll(text(key, usual)); }

static int operation(const char* key) {
    char letter = text(key, "N")[0];
    return letter == 'N' ? NO_TRANSPOSE : letter == 'T' ? TRANSPOSE : CONJUGATE_TRANSPOSE;
}

static int type(const char* key) {
    const char* names[] = {"f16_r", "f32_r", "f64_r", "i8_r", "i32_r", "bf16_r"};
    const int numbers[] = {F16, F32, F64, I8, I32, BF16};
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++) {
        if (strcmp(text(key, ""), names[i]) == 0) {
            return numbers[i];
        }
    }
    fail("unsupported datatype");
    return 0;
}

union scalar {
    _Float16 f16;
    float f32;
    double f64;
    int32_t i32;
};

static union scalar scalar(const char* key) {
    double value = atof(text(key, "0"));
    switch (type("compute_type")) {
        case F16:
            return (union scalar){.f16 = (_Float16)value};
        case F64:
            return (union scalar){.f64 = value};
        case I32:
            return (union scalar){.i32 = (int32_t)value};
        default:
            return (union scalar){.f32 = (float)value};
    }
}

// Lists the solutions if it is given a count to fill in, and otherwise runs one.
static void call(void* handle, void* memory, int solution, int* list, int* count) {
    union scalar alpha = scalar("alpha"), beta = scalar("beta");
#define GEMM_ARGUMENTS                                                                  \
    handle, operation("transA"), operation("transB"), number("M", ""), number("N", ""), \
        number("K", ""), &alpha, memory, type("a_type"), number("lda", ""),             \
        number("stride_a", "1"), memory, type("b_type"), number("ldb", ""),             \
        number("stride_b", "1"), &beta, memory, type("c_type"), number("ldc", ""),      \
        number("stride_c", "1"), memory, type("c_type"), number("ldc", ""),             \
        number("stride_c", "1"), number("batch_count", "1"), type("compute_type"),      \
        BY_SOLUTION_INDEX
    int status = count
                     ? rocblas_gemm_strided_batched_ex_get_solutions(GEMM_ARGUMENTS, 0, list, count)
                     : rocblas_gemm_strided_batched_ex(GEMM_ARGUMENTS, solution, 0);
    if (status != 0) {
        fail("rocBLAS refused a call");
    }
}

static float time_of(void* handle, void* memory, int solution) {
    hipEvent_t start, stop;
    hipEventCreate(&start);
    hipEventCreate(&stop);
    for (int64_t i = -number("cold_iters", "2"); i < number("iters", "10"); i++) {
        if (i == 0) {
            hipEventRecord(start, NULL);
        }
        call(handle, memory, solution, NULL, NULL);
    }
    hipEventRecord(stop, NULL);
    float ms = 0;
    hipEventElapsedTime(&ms, start, stop);
    return ms;
}

static int fastest(void) {
    void *handle = NULL, *memory = NULL;
    rocblas_create_handle(&handle);
    // No kernel of the null GPU touches memory.
    hipMalloc(&memory, 1024);
    int count = 0, best = 0;
    call(handle, memory, 0, NULL, &count);
    int* solutions = calloc(count + 1, sizeof *solutions);
    call(handle, memory, 0, solutions, &count);
    float best_ms = INFINITY;
    for (int i = 0; i < count; i++) {
        float ms = time_of(handle, memory, solutions[i]);
        if (ms < best_ms) {
            best = solutions[i];
            best_ms = ms;
        }
    }
    free(solutions);
    return best;
}

static void print_row(int solution) {
    const char* keys[] = {"transA",   "transB",   "M",      "N",      "batch_count", "K",
                          "alpha",    "beta",     "lda",    "ldb",    "ldc",         "stride_a",
                          "stride_b", "stride_c", "a_type", "c_type", "compute_type"};
    bool is_strided = number("batch_count", "1") > 1;
    printf("transA,transB,M,N,batch_count,K,alpha,beta,lda,ldb,ldc,%s",
           is_strided ? "stride_a,stride_b,stride_c," : "");
    puts("input_type,output_type,compute_type,solution_index");
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        if (is_strided || strncmp(keys[i], "stride", 6) != 0) {
            printf("%s,", text(keys[i], "1"));
        }
    }
    printf("%d\n", solution);
}

int main(int count, char** args) {
    FILE* file = count == 3 && strcmp(args[1], "--yaml") == 0 ? fopen(args[2], "r") : NULL;
    if (!file || !fgets(record, sizeof record, file)) {
        fail("give --yaml and a file with one record");
    }
    int solution = fastest();
    if (solution > 0 || (solution < 0 && !getenv("NULLGPU_SILENT_TUNER"))) {
        print_row(solution);
    }
    return 0;
}
