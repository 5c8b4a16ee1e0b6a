// A GEMM's answer is computed on the host, and only as far as the client reads it.
#pragma once

#include "product.h"

// Notes the product that the library has just launched kernels for.
void remember_product(const struct product* product);

// Makes the outputs of the products noted since the last call a part of the memory.
void write_answers(struct extents* memory);
