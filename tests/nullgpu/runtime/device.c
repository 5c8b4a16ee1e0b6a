// HIP's questions about the device.

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "errors.h"
#include "gpu.h"
#include "log.h"

enum { SHARED_BYTES = 64 << 10, GRID_LIMIT = 1 << 16, WORKGROUP_LIMIT = 1024 };

static int current;

static int visible_gpus(void) {
    int to_runtime = gpus_within("ROCR_VISIBLE_DEVICES");
    int to_hip = gpus_within("HIP_VISIBLE_DEVICES");
    return to_runtime < to_hip ? to_runtime : to_hip;
}

// HIP counts a Radeon's compute units in pairs.
static int multiprocessors(void) { return compute_units() / (gpu()->wavefront == 32 ? 2 : 1); }

hipError_t hipGetDeviceCount(int* count) {
    log_gpu_opened();
    *count = visible_gpus();
    return *count > 0 ? hipSuccess : fail_with(hipErrorNoDevice);
}

hipError_t hipGetDevice(int* index) {
    log_gpu_opened();
    *index = current;
    return hipSuccess;
}

hipError_t hipSetDevice(int index) {
    if (index < 0 || index >= visible_gpus()) {
        return fail_with(hipErrorInvalidDevice);
    }
    current = index;
    return hipSuccess;
}

hipError_t hipRuntimeGetVersion(int* version) {
    *version = HIP_VERSION;
    return hipSuccess;
}

hipError_t hipDeviceGetName(char* name, int bytes, hipDevice_t index) {
    if (index < 0 || index >= visible_gpus()) {
        return fail_with(hipErrorInvalidDevice);
    }
    snprintf(name, bytes, "%s", gpu()->name);
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int index) {
    const struct gpu* model = gpu();
    // The name ends with one hexadecimal digit each for the minor version and the stepping.
    long version = strtol(model->arch + strlen("gfx"), NULL, 16);
    *properties = (hipDeviceProp_t){
        .major = (int)((version >> 12) * 10 + (version >> 8 & 15)),
        .minor = (int)(version >> 4 & 15),
        .asicRevision = 1,
        .pciBusID = pci_bus(index),
        .multiProcessorCount = multiprocessors(),
        .warpSize = model->wavefront,
        .clockRate = model->megahertz * 1000,
        .memoryClockRate = 1600 * 1000,
        .memoryBusWidth = 4096,
        .totalGlobalMem = memory_bytes(),
        .managedMemory = 1,
        .l2CacheSize = 4 << 20,
        .sharedMemPerBlock = SHARED_BYTES,
        .maxSharedMemoryPerMultiProcessor = SHARED_BYTES,
        .regsPerBlock = 1 << 16,
        .maxThreadsPerBlock = WORKGROUP_LIMIT,
        .maxThreadsPerMultiProcessor = 2 * WORKGROUP_LIMIT,
        .maxThreadsDim = {WORKGROUP_LIMIT, WORKGROUP_LIMIT, WORKGROUP_LIMIT},
        .maxGridSize = {INT_MAX, GRID_LIMIT, GRID_LIMIT},
    };
    snprintf(properties->name, sizeof properties->name, "%s", model->name);
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s%s", model->arch,
             model->features);
    return hipSuccess;
}

static int value_of(hipDeviceAttribute_t attribute) {
    switch (attribute) {
        case hipDeviceAttributeMultiprocessorCount:
        case hipDeviceAttributePhysicalMultiProcessorCount:
            return multiprocessors();
        case hipDeviceAttributeWarpSize:
            return gpu()->wavefront;
        case hipDeviceAttributeMaxSharedMemoryPerBlock:
            return SHARED_BYTES;
        case hipDeviceAttributeMaxGridDimX:
            return INT_MAX;
        case hipDeviceAttributeMaxGridDimY:
        case hipDeviceAttributeMaxGridDimZ:
            return GRID_LIMIT;
        default:
            return 1;
    }
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int) {
    *value = value_of(attribute);
    return hipSuccess;
}
