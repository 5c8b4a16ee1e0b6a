#include "log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "memory.h"
#include "settings.h"

// A GEMM's kernel alternates with the few that prepare or convert its output.
enum { MOST_PENDING = 4 };

struct launches {
    char* description;
    long count;
};

static FILE* file;
static bool has_opened_gpu;
static struct launches pending[MOST_PENDING];
static int pending_count;

// The buffer holds any line, so each is one write and processes can share the file.
static void end_line(void) {
    fputc('\n', file);
    fflush(file);
}

void flush_log(void) {
    for (int i = 0; i < pending_count; i++) {
        fprintf(file, "%d\t%ld\tkernel\t%s", getpid(), pending[i].count, pending[i].description);
        end_line();
        free(pending[i].description);
    }
    pending_count = 0;
}

void log_launch(const char* description, bool is_gemm) {
    if (!file) {
        return;
    }
    for (int i = 0; i < pending_count; i++) {
        if (strcmp(pending[i].description, description) == 0) {
            pending[i].count++;
            return;
        }
    }
    if (is_gemm || pending_count == MOST_PENDING) {
        flush_log();
    }
    pending[pending_count++] = (struct launches){strdup(description), 1};
}

void log_gpu_opened(void) {
    if (file && !has_opened_gpu) {
        has_opened_gpu = true;
        fprintf(file, "%d\t1\topen", getpid());
        end_line();
    }
}

__attribute__((constructor)) static void log_start(int argc, char** argv) {
    static char buffer[1 << 16];
    const char* path = text_setting("NULLGPU_LOG");
    if (!path) {
        return;
    }
    file = fopen(path, "ae");
    if (!file) {
        refuse_setting("NULLGPU_LOG");
    }
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    fprintf(file, "%d\t1\texec", getpid());
    for (int i = 0; i < argc; i++) {
        fprintf(file, "\t%s", argv[i]);
    }
    end_line();
}

__attribute__((destructor)) static void log_exit(void) {
    if (file) {
        flush_log();
        fprintf(file, "%d\t1\texit\tvirtual_ms=%.3f\tpeak_vram_mib=%zu", getpid(),
                elapsed_ns() / 1e6, peak_bytes() >> 20);
        end_line();
    }
}
