// The kernels that are compiled into a client. Only those that fill a matrix have an effect.

#include <hip/hip_runtime_api.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "numbers.h"
#include "random.h"

// A larger matrix is all zero, which keeps filling and checking it cheap.
enum { MOST_FILLED_ELEMENTS = 300000, MOST_FILLERS = 1 << 15, KERNEL_NS = 1000 };

struct mangled_type {
    const char* name;
    hipDataType type;
};

static const char FILL_KERNEL[] = "_Z11fill_kernelI";
static const struct mangled_type MANGLED_TYPES[] = {
    {"a", HIP_R_8I},
    {"i", HIP_R_32I},
    {"f", HIP_R_32F},
    {"d", HIP_R_64F},
    {"DF16_", HIP_R_16F},
    {"12hip_bfloat16", HIP_R_16BF},
    {"12hipblaslt_f8", HIP_R_8F_E4M3},
    {"13hipblaslt_bf8", HIP_R_8F_E5M2},
    {"17hipblaslt_f8_fnuz", HIP_R_8F_E4M3_FNUZ},
    {"18hipblaslt_bf8_fnuz", HIP_R_8F_E5M2_FNUZ},
};

struct filler {
    const void* function;
    hipDataType type;
};

static struct filler fillers[MOST_FILLERS];
static int filler_count;

static bool starts_with(const char* text, const char* start) {
    return strncmp(text, start, strlen(start)) == 0;
}

void __hipRegisterFunction(void**, const void* function, char*, const char* name) {
    if (!starts_with(name, FILL_KERNEL) || filler_count == MOST_FILLERS) {
        return;
    }
    for (size_t i = 0; i < sizeof MANGLED_TYPES / sizeof MANGLED_TYPES[0]; i++) {
        if (starts_with(name + strlen(FILL_KERNEL), MANGLED_TYPES[i].name)) {
            fillers[filler_count++] = (struct filler){function, MANGLED_TYPES[i].type};
            return;
        }
    }
}

// The same numbers go in whatever the client's `--initialization` says.
static void fill(hipDataType type, void* matrix, size_t elements) {
    static uint64_t drawn;
    if (elements > MOST_FILLED_ELEMENTS) {
        // The client reuses its buffers, and what an earlier problem left can read as NaN.
        hipMemset(matrix, 0, elements * bytes_of(type));
        return;
    }
    double width = type == HIP_R_8I || type == HIP_R_32I ? 5 : 1;
    void* values = malloc(elements * bytes_of(type));
    for (size_t i = 0; i < elements; i++) {
        store(type, values, i, (fraction_of(drawn++) - 0.5) * width);
    }
    hipMemcpy(matrix, values, elements * bytes_of(type), hipMemcpyHostToDevice);
    free(values);
}

hipError_t hipLaunchKernel(const void* function, dim3, dim3, void** arguments, size_t,
                           hipStream_t) {
    // The client launches its cache flush very often.
    static const void* known_not_to_fill;
    pass_time(KERNEL_NS);
    if (function == known_not_to_fill) {
        return hipSuccess;
    }
    for (int i = 0; i < filler_count; i++) {
        if (fillers[i].function == function) {
            fill(fillers[i].type, *(void**)arguments[0], *(size_t*)arguments[1]);
            return hipSuccess;
        }
    }
    known_not_to_fill = function;
    return hipSuccess;
}

void** __hipRegisterFatBinary(const void*) {
    static void* only_binary;
    return &only_binary;
}

void __hipUnregisterFatBinary(void**) {}
hipError_t __hipPushCallConfiguration(dim3, dim3, size_t, hipStream_t) { return hipSuccess; }
hipError_t __hipPopCallConfiguration(dim3*, dim3*, size_t*, hipStream_t*) { return hipSuccess; }
