// The machine that the null GPU claims to be.
#pragma once

#include <stddef.h>

struct gpu {
    const char* arch;
    const char* features;
    const char* name;
    int compute_units;
    int wavefront;
    int megahertz;
    int gibibytes;
    double f16_teraflops;
};

const struct gpu* gpu(void);
int compute_units(void);
size_t memory_bytes(void);
int pci_bus(int index);

// How many of the GPUs a mask such as HIP_VISIBLE_DEVICES leaves.
int gpus_within(const char* mask_variable);
