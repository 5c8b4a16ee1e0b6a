// The libraries' kernels. A launch runs nothing, and passes a time that follows from the kernel's
// name, its settings and the sizes.

#include "kernels.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "errors.h"
#include "gpu.h"
#include "log.h"
#include "random.h"
#include "settings.h"

enum { GEMM_LATENCY_NS = 3000, OTHER_KERNEL_NS = 2000 };
// Bounds a hang, so that a failing test leaves nothing running for long.
enum { HANG_SECONDS = 300 };

// How the arguments of a TensileLite GEMM begin. Solutions can share a kernel and differ in
// settings.
struct arguments {
    uint32_t gemm_count;
    uint32_t settings[2];
    uint32_t workgroups;
    struct sizes sizes;
};

// What comes of launching a kernel with certain arguments.
struct effect {
    double ns;
    char* description;
    bool is_wrong, fails, crashes, hangs;
};

struct ihipModuleSymbol_t {
    char* name;
    bool is_gemm;
    // How much slower it is in this process, by chance and by NULLGPU_SCALE.
    double luck;
    // The last launch, since a timing loop repeats it.
    struct arguments arguments;
    struct effect effect;
};

static struct sizes announced;
static bool was_wrong;

void announce_sizes(struct sizes sizes) { announced = sizes; }
bool last_gemm_was_wrong(void) { return was_wrong; }

static struct arguments read_arguments(hipFunction_t kernel, void** extra) {
    struct arguments arguments = {0};
    if (!kernel->is_gemm) {
        return arguments;
    }
    if (announced.m > 0) {
        arguments.sizes = announced;
        return arguments;
    }
    memcpy(&arguments, extra[1], sizeof arguments);
    if (arguments.gemm_count != 1) {
        // A grouped GEMM keeps its sizes elsewhere.
        return (struct arguments){.sizes = {.m = 512, .n = 512, .batch = 1, .k = 512}};
    }
    return arguments;
}

static double peak_flops(const char* name) {
    bool is_complex = strstr(name, "_CB_") || strstr(name, "_ZB_");
    bool is_wide = is_complex || strstr(name, "_S_B") || strstr(name, "_SB_") ||
                   strstr(name, "_D_B") || strstr(name, "_DB_");
    // A Radeon has no matrix instructions for f32 and f64.
    double wide_cost = gpu()->wavefront == 32 ? 64 : 8;
    bool is_bf16 = strstr(name, "_BBS_") || strstr(name, "_BSS_");
    if (is_bf16 && strcmp(gpu()->arch, "gfx908") == 0) {
        // An MI100 multiplies bf16 at half the rate of f16.
        return gpu()->f16_teraflops * 1e12 / 2;
    }
    // A complex product is four real ones.
    return gpu()->f16_teraflops * 1e12 / (is_wide ? wide_cost : 1) / (is_complex ? 4 : 1);
}

// Such as `_SKFTR0`, which a newer release adds to the name of the same kernel. 0 for other text.
static size_t length_of_option_that_is_off(const char* text) {
    if (text[0] != '_') {
        return 0;
    }
    size_t end = 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return end > 1 && text[end] == '0' && (text[end + 1] == '_' || !text[end + 1]) ? end + 1 : 0;
}

// From 0.3 to 0.9 of the peak. Most solutions are poor, and which are good depends on the sizes.
static double efficiency(const char* name, const struct arguments* arguments) {
    const struct sizes* sizes = &arguments->sizes;
    const uint32_t words[] = {arguments->settings[0],
                              arguments->settings[1],
                              arguments->workgroups,
                              sizes->m,
                              sizes->n,
                              sizes->batch,
                              sizes->k};
    uint64_t hash = 0;
    bool skips_options = number_setting("NULLGPU_STEADY", 0) != 0;
    for (const char* letter = name; *letter;) {
        size_t skipped = skips_options ? length_of_option_that_is_off(letter) : 0;
        if (skipped > 0) {
            letter += skipped;
        } else {
            hash = scramble(hash ^ (uint64_t)*letter++);
        }
    }
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        hash = scramble(hash ^ words[i]);
    }
    return 0.3 + 0.6 * pow(fraction_of(hash), 3);
}

static struct effect effect_of(hipFunction_t kernel, const struct arguments* arguments) {
    const struct sizes* sizes = &arguments->sizes;
    char label[2048];
    snprintf(label, sizeof label, "%ux%ux%ux%u\t%x,%x %s", sizes->m, sizes->n, sizes->k,
             sizes->batch, arguments->settings[0], arguments->settings[1], kernel->name);
    struct effect effect = {.ns = OTHER_KERNEL_NS};
    if (kernel->is_gemm) {
        double flops = 2.0 * sizes->m * sizes->n * sizes->k * sizes->batch;
        effect.ns = (GEMM_LATENCY_NS + flops / peak_flops(kernel->name) * 1e9) /
                    efficiency(kernel->name, arguments);
        if (setting_matches("NULLGPU_SLOW", label) ||
            sizes->n == number_setting("NULLGPU_SLOW_N", -1)) {
            effect.ns *= number_setting("NULLGPU_SLOW_BY", 1.1);
        }
    }
    effect.is_wrong = setting_matches("NULLGPU_WRONG", label);
    effect.fails = setting_matches("NULLGPU_FAIL", label);
    effect.crashes = setting_matches("NULLGPU_CRASH", label);
    effect.hangs = setting_matches("NULLGPU_HANG", label);
    if (asprintf(&effect.description, "%.1f\t%s", effect.ns, label) < 0) {
        abort();
    }
    return effect;
}

hipError_t hipExtModuleLaunchKernel(hipFunction_t kernel, uint32_t, uint32_t, uint32_t, uint32_t,
                                    uint32_t, uint32_t, size_t, hipStream_t stream, void**,
                                    void** extra, hipEvent_t start, hipEvent_t stop, uint32_t) {
    struct arguments arguments = read_arguments(kernel, extra);
    struct effect* effect = &kernel->effect;
    if (!effect->description || memcmp(&arguments, &kernel->arguments, sizeof arguments) != 0) {
        free(effect->description);
        kernel->arguments = arguments;
        *effect = effect_of(kernel, &arguments);
    }
    if (effect->crashes) {
        flush_log();
        fputs("Memory access fault by GPU node-1. Reason: Page not present.\n", stderr);
        abort();
    }
    if (effect->hangs) {
        sleep(HANG_SECONDS);
    }
    if (effect->fails) {
        return fail_with(hipErrorLaunchFailure);
    }
    if (kernel->is_gemm) {
        was_wrong = effect->is_wrong;
    }
    log_launch(effect->description, kernel->is_gemm);
    hipEventRecord(start, stream);
    pass_time(effect->ns * kernel->luck);
    return hipEventRecord(stop, stream);
}

hipError_t hipModuleGetFunction(hipFunction_t* kernel, hipModule_t, const char* name) {
    static double process_luck;
    if (process_luck == 0) {
        process_luck = noise_factor() * number_setting("NULLGPU_SCALE", 1);
    }
    *kernel = malloc(sizeof **kernel);
    **kernel = (struct ihipModuleSymbol_t){
        .name = strdup(name),
        .is_gemm = name[0] == 'C' && strstr(name, "_MT"),
        .luck = process_luck * noise_factor(),
    };
    return hipSuccess;
}

// A code object is never read, so it has every kernel that is asked for.
hipError_t hipModuleLoadData(hipModule_t* module, const void*) {
    static char only_module = 0;
    *module = (hipModule_t)&only_module;
    return hipSuccess;
}

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
    return access(path, R_OK) == 0 ? hipModuleLoadData(module, NULL) : hipErrorFileNotFound;
}

hipError_t hipModuleUnload(hipModule_t) { return hipSuccess; }

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t, int,
                                                              size_t) {
    *blocks = 1;
    return hipSuccess;
}
