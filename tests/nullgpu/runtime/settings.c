#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char* text_setting(const char* name) {
    const char* value = getenv(name);
    return value && *value ? value : NULL;
}

double number_setting(const char* name, double otherwise) {
    const char* value = text_setting(name);
    if (!value) {
        return otherwise;
    }
    char* rest;
    double number = strtod(value, &rest);
    if (*rest) {
        refuse_setting(name);
    }
    return number;
}

bool setting_matches(const char* name, const char* text) {
    const char* part = text_setting(name);
    return part && strstr(text, part);
}

_Noreturn void refuse_setting(const char* name) {
    fprintf(stderr, "null GPU: %s cannot be %s\n", name, getenv(name));
    _exit(2);
}
