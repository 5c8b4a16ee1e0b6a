#include "wrapping.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>

struct noted {
    uintptr_t object;
    void* notes;
};

static int by_object(const void* left, const void* right) {
    uintptr_t a = ((const struct noted*)left)->object;
    uintptr_t b = ((const struct noted*)right)->object;
    return (a > b) - (a < b);
}

void* notes_on(const void* object) {
    static void* tree;
    struct noted wanted = {.object = (uintptr_t)object};
    struct noted** found = tfind(&wanted, &tree, by_object);
    if (!found) {
        struct noted* added = malloc(sizeof *added);
        *added = (struct noted){wanted.object, calloc(1, NOTES_BYTES)};
        found = tsearch(added, &tree, by_object);
    }
    return (*found)->notes;
}
