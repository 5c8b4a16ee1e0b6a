// For the functions that stand before a library's own, to learn what it is asked to compute.
#pragma once

#include <dlfcn.h>
#include <stddef.h>

// Declares `real`: the library's function with this symbol and the type of `wrapper`.
#define FIND_REAL(wrapper, symbol)    \
    static __typeof__(wrapper)* real; \
    real = real ? real : (__typeof__(wrapper)*)dlsym(RTLD_NEXT, symbol)

// Both libraries' code for an operand that is not transposed.
enum { NO_TRANSPOSE = 111 };

// Our own notes on one of a library's objects. They begin as zeros.
void* notes_on(const void* object);

enum { NOTES_BYTES = 512 };
