// Reads and writes an element of each of the libraries' types.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#include <stddef.h>

size_t bytes_of(hipDataType type);

double load(hipDataType type, const void* array, size_t index);
void load_all(hipDataType type, const void* array, size_t count, double* out);

// Rounds to the nearest value, and to an even one between two. Integers and 8-bit floats saturate.
// An integer has no NaN, and takes its least value for one.
void store(hipDataType type, void* array, size_t index, double value);

double rounded(hipDataType type, double value);
