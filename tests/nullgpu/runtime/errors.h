#pragma once

#include <hip/hip_runtime_api.h>

// Keeps an error for hipGetLastError, and returns it.
hipError_t fail_with(hipError_t error);
