// A libcublasLt.so that passes every call on to the real one, and alters the TN GEMMs as variables
// say:
//   SLOWER=,MxNxK/TYPE,...  does 5% more real work for these. What that takes is kept in
//   CALIBRATIONS. ZEROS                   multiplies zeros after the first call, which is the one
//   that is checked. WRONG=k or WRONG=n      leaves out the last 32 of K, or the last column.
#include <cublasLt.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t desc;
    const void *alpha, *beta, *a, *b, *c;
    void *d, *workspace;
    cublasLtMatrixLayout_t layouts[4];
    const cublasLtMatmulAlgo_t* algo;
    size_t workspace_bytes;
    cudaStream_t stream;
} Call;

static cublasStatus_t make(const Call* call) {
    static __typeof__(cublasLtMatmul)* real;
    if (!real)
        real = dlsym(RTLD_NEXT, "cublasLtMatmul");
    const cublasLtMatrixLayout_t* of = call->layouts;
    return real(call->handle, call->desc, call->alpha, call->a, of[0], call->b, of[1], call->beta,
                call->c, of[2], call->d, of[3], call->algo, call->workspace, call->workspace_bytes,
                call->stream);
}

static long attribute(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t which) {
    long value = 0;
    size_t written;
    cublasLtMatrixLayoutGetAttribute(layout, which, &value,
                                     which == CUBLASLT_MATRIX_LAYOUT_TYPE ? 4 : 8, &written);
    return value;
}

// The same matrices, of which only n columns and a depth of k are used.
static Call part_of(Call call, long n, long k) {
    long m = attribute(call.layouts[3], CUBLASLT_MATRIX_LAYOUT_ROWS);
    const long shapes[4][2] = {{k, m}, {k, n}, {m, n}, {m, n}};
    for (int i = 0; i < 4; i++) {
        cublasLtMatrixLayout_t whole = call.layouts[i];
        cublasLtMatrixLayoutCreate(&call.layouts[i], attribute(whole, CUBLASLT_MATRIX_LAYOUT_TYPE),
                                   shapes[i][0], shapes[i][1],
                                   attribute(whole, CUBLASLT_MATRIX_LAYOUT_LD));
    }
    call.algo = NULL;
    return call;
}

static float milliseconds(const Call* first, const Call* second) {
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    for (int i = -5; i < 15; i++) {
        if (i == 0)
            cudaEventRecord(start, second->stream);
        if (first)
            make(first);
        make(second);
    }
    cudaEventRecord(end, second->stream);
    cudaEventSynchronize(end);
    float time;
    cudaEventElapsedTime(&time, start, end);
    return time;
}

// What the extra GEMM costs, as a share of the whole one.
static double cost_of(const Call* extra, const Call* whole, const char* name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("CALIBRATIONS"), name);
    *strrchr(path, '/') = '-';
    double cost = 0;
    FILE* file = fopen(path, "r");
    if (!file || fscanf(file, "%lf", &cost) != 1) {
        for (int i = 0; i < 4; i++)
            cost += (milliseconds(extra, whole) / milliseconds(NULL, whole) - 1) / 4;
        FILE* saved = fopen(path, "w");
        fprintf(saved, "%f\n", cost);
        fclose(saved);
    }
    if (file)
        fclose(file);
    return cost < 0.01 ? 0.01 : cost;
}

// A shallow GEMM of the same matrices runs first, in as many calls as make 5%.
static void add_work(const Call* call) {
    static long sizes[4];
    static int is_slowed;
    static Call extra;
    static cublasLtMatmulHeuristicResult_t choice;
    static double cost, owed;
    const long now[4] = {attribute(call->layouts[3], CUBLASLT_MATRIX_LAYOUT_ROWS),
                         attribute(call->layouts[3], CUBLASLT_MATRIX_LAYOUT_COLS),
                         attribute(call->layouts[0], CUBLASLT_MATRIX_LAYOUT_ROWS),
                         attribute(call->layouts[0], CUBLASLT_MATRIX_LAYOUT_TYPE)};
    if (memcmp(now, sizes, sizeof now)) {
        memcpy(sizes, now, sizeof now);
        char name[100];
        snprintf(name, sizeof name, ",%ldx%ldx%ld/%ld,", now[0], now[1], now[2], now[3]);
        is_slowed = getenv("SLOWER") && strstr(getenv("SLOWER"), name);
        if (!is_slowed)
            return;
        extra = part_of(*call, now[1], (now[2] / 64 + 15) / 16 * 16);
        cublasLtMatmulPreference_t preference;
        cublasLtMatmulPreferenceCreate(&preference);
        int count;
        cublasLtMatmulAlgoGetHeuristic(extra.handle, extra.desc, extra.layouts[0], extra.layouts[1],
                                       extra.layouts[2], extra.layouts[3], preference, 1, &choice,
                                       &count);
        extra.algo = &choice.algo;
        cost = cost_of(&extra, call, name);
        owed = cost * drand48();
    }
    for (owed += is_slowed ? 0.05 : 0; is_slowed && owed >= cost; owed -= cost)
        make(&extra);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t desc, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t of_a, const void* b,
                              cublasLtMatrixLayout_t of_b, const void* beta, const void* c,
                              cublasLtMatrixLayout_t of_c, void* d, cublasLtMatrixLayout_t of_d,
                              const cublasLtMatmulAlgo_t* algo, void* workspace, size_t bytes,
                              cudaStream_t stream) {
    static int is_read, has_zeros;
    static const char* wrong;
    static void* zeros;
    Call call = {handle, desc,  alpha, beta, a, b, c, d, workspace, {of_a, of_b, of_c, of_d},
                 algo,   bytes, stream};
    if (!is_read) {
        is_read = 1;
        wrong = getenv("WRONG");
        has_zeros =
            getenv("ZEROS") && !cudaMalloc(&zeros, 1 << 27) && !cudaMemset(zeros, 0, 1 << 27);
    } else if (has_zeros) {
        call.a = zeros;
        call.b = (char*)zeros + (1 << 26);
    }
    if (wrong) {
        long n = attribute(of_d, CUBLASLT_MATRIX_LAYOUT_COLS),
             k = attribute(of_a, CUBLASLT_MATRIX_LAYOUT_ROWS);
        call = *wrong == 'k' ? part_of(call, n, k - 32) : part_of(call, n - 1, k);
    }
    add_work(&call);
    return make(&call);
}
