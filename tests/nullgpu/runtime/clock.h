// The virtual clock. Only kernels move it by much, so a busy host changes no timing.
#pragma once

#include <hip/hip_runtime_api.h>

// Since the process began.
double elapsed_ns(void);

void pass_time(double ns);

// Keeps the host's CPU busy for this long. The virtual clock does not move.
void spend_cpu_time(double ns);
