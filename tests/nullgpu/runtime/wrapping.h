// For the functions that stand before a library's own, to learn what it is asked to compute.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Declares `real`: the library's function with this symbol and the type of `wrapper`.
#define FIND_REAL(wrapper, symbol)    \
    static __typeof__(wrapper)* real; \
    real = real ? real : (__typeof__(wrapper)*)real_function(symbol)

void* real_function(const char* symbol);

// True in AMD's clients, and false in a program that opens hipBLASLt itself.
bool is_linked_to_client(void);

// Both libraries' code for an operand that is not transposed.
enum { NO_TRANSPOSE = 111 };

// Our own notes on one of a library's objects. They begin as zeros.
void* notes_on(const void* object);
void forget_notes(const void* object);

enum { NOTES_BYTES = 512 };
