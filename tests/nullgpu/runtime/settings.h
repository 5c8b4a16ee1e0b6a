// The NULLGPU_ variables.
#pragma once

#include <stdbool.h>

// NULL if the variable is unset or empty.
const char* text_setting(const char* name);

double number_setting(const char* name, double otherwise);

// Whether the variable is set to a part of this text.
bool setting_matches(const char* name, const char* text);

// Ends the process, since a test must not go on with a machine that it did not ask for.
_Noreturn void refuse_setting(const char* name);
