// Device memory is address space that costs nothing until it is written, and little is written.

#include "memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "answers.h"
#include "errors.h"
#include "gpu.h"

enum { PAGE = 4096, LARGEST_UPLOAD = 64 << 20, LARGEST_MEMSET = 1 << 20 };

// On the page before each allocation.
struct header {
    size_t mapped_bytes;
    size_t device_bytes;
};

static size_t held;
static size_t peak;

size_t peak_bytes(void) { return peak; }

void zero(void* start, size_t bytes) {
    size_t head = (PAGE - (uintptr_t)start % PAGE) % PAGE;
    head = head < bytes ? head : bytes;
    size_t pages = (bytes - head) / PAGE * PAGE;
    memset(start, 0, head);
    madvise((char*)start + head, pages, MADV_DONTNEED);
    memset((char*)start + head + pages, 0, bytes - head - pages);
}

static hipError_t allocate(void** pointer, size_t bytes, bool on_device) {
    *pointer = NULL;
    if (on_device && bytes > memory_bytes() - held) {
        return fail_with(hipErrorOutOfMemory);
    }
    size_t mapped_bytes = PAGE + bytes + PAGE;
    struct header* header = mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (header == MAP_FAILED) {
        return fail_with(hipErrorOutOfMemory);
    }
    *header = (struct header){mapped_bytes, on_device ? bytes : 0};
    held += header->device_bytes;
    if (held > peak) {
        peak = held;
    }
    *pointer = (char*)header + PAGE;
    return hipSuccess;
}

hipError_t hipFree(void* pointer) {
    if (pointer) {
        forget_product();
        struct header* header = (struct header*)((char*)pointer - PAGE);
        held -= header->device_bytes;
        munmap(header, header->mapped_bytes);
    }
    return hipSuccess;
}

hipError_t hipMalloc(void** pointer, size_t bytes) { return allocate(pointer, bytes, true); }
hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }
hipError_t hipFreeAsync(void* pointer, hipStream_t) { return hipFree(pointer); }
hipError_t hipMemPoolTrimTo(hipMemPool_t, size_t) { return hipSuccess; }

hipError_t hipMallocAsync(void** pointer, size_t bytes, hipStream_t) {
    return allocate(pointer, bytes, true);
}

hipError_t hipMallocManaged(void** pointer, size_t bytes, unsigned) {
    return allocate(pointer, bytes, true);
}

hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned) {
    return allocate(pointer, bytes, false);
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int) {
    static char only_pool = 0;
    *pool = (hipMemPool_t)&only_pool;
    return hipSuccess;
}

hipError_t hipMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
    *total_bytes = memory_bytes();
    *free_bytes = *total_bytes - held;
    return hipSuccess;
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void*) {
    *attributes = (hipPointerAttribute_t){.type = hipMemoryTypeDevice};
    return hipSuccess;
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
    // Copies within the device only fill the rotating buffers, which nobody reads back.
    if (kind == hipMemcpyDeviceToDevice ||
        (kind == hipMemcpyHostToDevice && bytes > LARGEST_UPLOAD)) {
        return hipSuccess;
    }
    compute_if_within(from, bytes);
    memmove(to, from, bytes);
    return hipSuccess;
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t) {
    return hipMemcpy(to, from, bytes, kind);
}

hipError_t hipMemcpyDtoH(void* to, hipDeviceptr_t from, size_t bytes) {
    return hipMemcpy(to, from, bytes, hipMemcpyDeviceToHost);
}

hipError_t hipMemcpyHtoD(hipDeviceptr_t to, const void* from, size_t bytes) {
    return hipMemcpy(to, from, bytes, hipMemcpyHostToDevice);
}

hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind kind) {
    for (size_t row = 0; row < height; row++) {
        hipMemcpy((char*)to + row * to_pitch, (const char*)from + row * from_pitch, width, kind);
    }
    return hipSuccess;
}

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t) {
    return hipMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

hipError_t hipMemset(void* pointer, int value, size_t bytes) {
    if (bytes <= LARGEST_MEMSET) {
        memset(pointer, value, bytes);
    }
    return hipSuccess;
}

hipError_t hipMemsetAsync(void* pointer, int value, size_t bytes, hipStream_t) {
    return hipMemset(pointer, value, bytes);
}
