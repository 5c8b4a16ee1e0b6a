#pragma once

#include <stddef.h>

// The most device memory that the process has held at once.
size_t peak_bytes(void);
