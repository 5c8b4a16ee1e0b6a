#include "clock.h"

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include "settings.h"

// Reading a clock takes a moment, so that no interval is zero.
enum { HOST_READING_NS = 100, EVENT_NS = 10 };

struct ihipEvent_t {
    double ns;
};

static double now;

double elapsed_ns(void) { return now; }
void pass_time(double ns) { now += ns; }

static int64_t cpu_ns(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000000000LL + used.tv_nsec;
}

void spend_cpu_time(double ns) {
    int64_t end = cpu_ns() + (int64_t)ns;
    while (cpu_ns() < end) {
    }
}

// The clients' host timer.
int64_t steady_clock_now(void) __asm__("_ZNSt6chrono3_V212steady_clock3nowEv");

int64_t steady_clock_now(void) {
    if (text_setting("NULLGPU_CPU_CLOCK")) {
        return cpu_ns();
    }
    pass_time(HOST_READING_NS);
    return (int64_t)now;
}

hipError_t hipEventCreate(hipEvent_t* event) {
    *event = calloc(1, sizeof **event);
    return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
    free(event);
    return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
    if (event) {
        pass_time(EVENT_NS);
        event->ns = now;
    }
    return hipSuccess;
}

hipError_t hipEventElapsedTime(float* ms, hipEvent_t start, hipEvent_t stop) {
    *ms = (float)((stop->ns - start->ns) / 1e6);
    return hipSuccess;
}
