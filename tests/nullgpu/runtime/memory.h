#pragma once

#include <stddef.h>

// The most device memory that the process has held at once.
size_t peak_bytes(void);

// Zeroes device memory. Whole pages are given back, so that they cost nothing.
void zero(void* start, size_t bytes);
