// Reads and writes an element of each of the libraries' types.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#include <stddef.h>

size_t bytes_of(hipDataType type);

double load(hipDataType type, const void* array, size_t index);

// Rounds to the nearest value, and to an even one between two.
void store(hipDataType type, void* array, size_t index, double value);
