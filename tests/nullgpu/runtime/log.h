// The kernel log that NULLGPU_LOG names. README.md gives its format.
#pragma once

#include <stdbool.h>

void log_gpu_opened(void);

// Counts one launch. Launches in a row that have the same description share a line.
void log_launch(const char* description, bool is_gemm);

void flush_log(void);
