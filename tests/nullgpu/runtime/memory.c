// Device memory is address space that is never touched. Its contents are kept as extents.

#include "memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "answers.h"
#include "errors.h"
#include "gpu.h"
#include "numbers.h"
#include "wrapping.h"

// A client's upload that is larger than this arrives as zeros.
enum { LARGEST_CLIENT_UPLOAD = 64 << 20 };
// Follows each allocation, so that a write just past one does not land in the next.
enum { GUARD_BYTES = 4096 };

struct allocation {
    char* start;
    size_t bytes;
    bool is_on_device;
    struct allocation* next;
};

static struct allocation* allocations;
static size_t held;
static size_t peak;

size_t peak_bytes(void) { return peak; }

static struct extents* contents(void) {
    static struct extents device;
    write_answers(&device);
    return &device;
}

// NULL for memory of the host.
static const struct allocation* device_allocation(const void* pointer) {
    const struct allocation* found = allocations;
    while (found && (uintptr_t)pointer - (uintptr_t)found->start >= found->bytes + GUARD_BYTES) {
        found = found->next;
    }
    return found && found->is_on_device ? found : NULL;
}

static bool overruns(const struct allocation* allocation, const void* pointer, size_t bytes) {
    return allocation && (const char*)pointer - allocation->start + bytes > allocation->bytes;
}

static hipError_t allocate(void** pointer, size_t bytes, bool is_on_device) {
    *pointer = NULL;
    if (is_on_device && bytes > memory_bytes() - held) {
        return fail_with(hipErrorOutOfMemory);
    }
    char* start = mmap(NULL, bytes + GUARD_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        return fail_with(hipErrorOutOfMemory);
    }
    struct allocation* added = malloc(sizeof *added);
    *added = (struct allocation){start, bytes, is_on_device, allocations};
    allocations = added;
    held += is_on_device ? bytes : 0;
    if (held > peak) {
        peak = held;
    }
    *pointer = start;
    return hipSuccess;
}

hipError_t hipFree(void* pointer) {
    struct allocation** link = &allocations;
    while (*link && (*link)->start != pointer) {
        link = &(*link)->next;
    }
    struct allocation* freed = *link;
    if (!freed) {
        return pointer ? fail_with(hipErrorInvalidValue) : hipSuccess;
    }
    *link = freed->next;
    write_source(contents(), (uintptr_t)pointer, freed->bytes + GUARD_BYTES, NULL);
    held -= freed->is_on_device ? freed->bytes : 0;
    munmap(pointer, freed->bytes + GUARD_BYTES);
    free(freed);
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

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind) {
    const struct allocation* target = device_allocation(to);
    const struct allocation* origin = device_allocation(from);
    if (bytes == 0) {
        return hipSuccess;
    }
    if (!to || !from || overruns(target, to, bytes) || overruns(origin, from, bytes)) {
        return fail_with(hipErrorInvalidValue);
    }
    if (target && origin) {
        copy_extents(contents(), (uintptr_t)to, contents(), (uintptr_t)from, bytes);
    } else if (target && bytes > LARGEST_CLIENT_UPLOAD && is_linked_to_client()) {
        write_source(contents(), (uintptr_t)to, bytes, NULL);
    } else if (target) {
        write_pattern(contents(), (uintptr_t)to, bytes, from, bytes);
    } else if (origin) {
        read_bytes(contents(), (uintptr_t)from, bytes, to);
    } else {
        memmove(to, from, bytes);
    }
    return hipSuccess;
}

double read_number(hipDataType type, const void* pointer) {
    double room = 0;
    hipMemcpy(&room, pointer, bytes_of(type), hipMemcpyDefault);
    return load(type, &room, 0);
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
    const struct allocation* target = device_allocation(pointer);
    if (overruns(target, pointer, bytes) || (!pointer && bytes > 0)) {
        return fail_with(hipErrorInvalidValue);
    }
    if (target) {
        char byte = (char)value;
        write_pattern(contents(), (uintptr_t)pointer, bytes, &byte, 1);
    } else if (bytes > 0) {
        memset(pointer, value, bytes);
    }
    return hipSuccess;
}

hipError_t hipMemsetAsync(void* pointer, int value, size_t bytes, hipStream_t) {
    return hipMemset(pointer, value, bytes);
}
