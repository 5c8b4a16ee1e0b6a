#include "wrapping.h"

#include <dlfcn.h>
#include <link.h>
#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// The wrappers of hipBLASLt's C interface.
static const char* const WRAPPED[] = {
    "hipblasLtMatmul",
    "hipblasLtMatmulAlgoGetHeuristic",
    "hipblasLtMatmulDescCreate",
    "hipblasLtMatmulDescDestroy",
    "hipblasLtMatmulDescSetAttribute",
    "hipblasLtMatrixLayoutCreate",
    "hipblasLtMatrixLayoutDestroy",
    "hipblasLtMatrixLayoutSetAttribute",
};

enum { WRAPPED_COUNT = sizeof WRAPPED / sizeof WRAPPED[0] };

static void* redirected[WRAPPED_COUNT];

bool is_linked_to_client(void) { return !redirected[0]; }

void* real_function(const char* symbol) {
    for (int i = 0; i < WRAPPED_COUNT; i++) {
        if (redirected[i] && strcmp(WRAPPED[i], symbol) == 0) {
            return redirected[i];
        }
    }
    return dlsym(RTLD_NEXT, symbol);
}

// Rewrites the function's entry in its library's symbol table, which is what dlsym reads.
static void redirect(const void* function, const void* wrapper) {
    Dl_info library;
    void* found = NULL;
    dladdr1(function, &library, &found, RTLD_DL_SYMENT);
    ElfW(Sym)* entry = found;
    uintptr_t page = getpagesize();
    if (!entry || mprotect((void*)((uintptr_t)&entry->st_value / page * page), page,
                           PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        perror("null GPU: cannot wrap hipBLASLt");
        _exit(2);
    }
    entry->st_value += (uintptr_t)wrapper - (uintptr_t)function;
}

// In a program that opens hipBLASLt itself, the null GPU is only a dependency of that library, so
// the library's functions are found before the wrappers.
__attribute__((constructor)) static void go_before_library(void) {
    Dl_info own;
    dladdr(redirected, &own);
    void* self = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    for (int i = 0; i < WRAPPED_COUNT; i++) {
        void* first = dlsym(RTLD_DEFAULT, WRAPPED[i]);
        const void* wrapper = dlsym(self, WRAPPED[i]);
        if (first != wrapper) {
            redirected[i] = first;
            redirect(first, wrapper);
        }
    }
}

struct noted {
    uintptr_t object;
    void* notes;
};

static int by_object(const void* left, const void* right) {
    uintptr_t a = ((const struct noted*)left)->object;
    uintptr_t b = ((const struct noted*)right)->object;
    return (a > b) - (a < b);
}

static void* tree;

void* notes_on(const void* object) {
    struct noted wanted = {.object = (uintptr_t)object};
    struct noted** found = tfind(&wanted, &tree, by_object);
    if (!found) {
        struct noted* added = malloc(sizeof *added);
        *added = (struct noted){wanted.object, calloc(1, NOTES_BYTES)};
        found = tsearch(added, &tree, by_object);
    }
    return (*found)->notes;
}

void forget_notes(const void* object) {
    struct noted wanted = {.object = (uintptr_t)object};
    struct noted** found = tfind(&wanted, &tree, by_object);
    if (found) {
        struct noted* noted = *found;
        tdelete(&wanted, &tree, by_object);
        free(noted->notes);
        free(noted);
    }
}
