#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#include <stddef.h>

// The most device memory that the process has held at once.
size_t peak_bytes(void);

// Reads one number, which is on the host or on the device.
double read_number(hipDataType type, const void* pointer);
