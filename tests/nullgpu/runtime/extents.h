// Memory as a list of where each range of bytes comes from, so that a fill, a copy or a GEMM costs
// the same at any size.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#include <stdbool.h>
#include <stdint.h>

// Bytes that never change. They are either stored, and repeat without end, or computed when read.
struct source {
    size_t references;
    // The stored bytes, or NULL.
    const char* bytes;
    size_t period;
    // The memory that the bytes are computed from, and the longest chain of such sources.
    const struct extents* inputs;
    int depth;
    // Its addresses are those of `inputs`.
    void (*compute)(const struct source* source, uintptr_t start, size_t bytes, char* out);
    void (*destroy)(struct source* source);
};

// The byte at an address is the source's byte at `address - shift`.
struct extent {
    uintptr_t start, end, shift;
    struct source* source;
};

// In order of address. Whatever lies in no extent is zero.
struct extents {
    struct extent* list;
    size_t count, capacity;
};

// Takes over a source that has no references yet. NULL stands for zeros.
void write_source(struct extents* memory, uintptr_t start, size_t bytes, struct source* source);

// Repeats a pattern of `period` bytes over the range.
void write_pattern(struct extents* memory, uintptr_t start, size_t bytes, const void* pattern,
                   size_t period);

void copy_extents(struct extents* to, uintptr_t to_start, const struct extents* from,
                  uintptr_t from_start, size_t bytes);

void free_extents(struct extents* memory);

void read_bytes(const struct extents* memory, uintptr_t start, size_t bytes, void* out);

// Reads `count` numbers that lie `step` elements apart.
void read_numbers(const struct extents* memory, hipDataType type, uintptr_t start, size_t step,
                  size_t count, double* out);

bool is_all_zero(const struct extents* memory, uintptr_t start, size_t bytes);

// The greatest depth of its sources.
int depth_of(const struct extents* memory);

// Fills `bytes` with repeats of its first `period`.
void repeat_start(char* out, size_t period, size_t bytes);
