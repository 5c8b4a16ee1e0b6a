#pragma once

#include <stdint.h>

// SplitMix64's output for this state.
uint64_t scramble(uint64_t bits);

// A number from 0 up to 1 that depends only on these bits.
double fraction_of(uint64_t bits);

// A fresh factor near 1, whose logarithm has NULLGPU_NOISE as its standard deviation.
double noise_factor(void);
