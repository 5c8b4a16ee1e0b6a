// HIP's error codes, in the real runtime's words.

#include "errors.h"

struct wording {
    hipError_t error;
    const char* name;
    const char* text;
};

static const struct wording WORDINGS[] = {
    {hipSuccess, "hipSuccess", "no error"},
    {hipErrorInvalidValue, "hipErrorInvalidValue", "invalid argument"},
    {hipErrorOutOfMemory, "hipErrorOutOfMemory", "out of memory"},
    {hipErrorNoDevice, "hipErrorNoDevice", "no ROCm-capable device is detected"},
    {hipErrorInvalidDevice, "hipErrorInvalidDevice", "invalid device ordinal"},
    {hipErrorFileNotFound, "hipErrorFileNotFound", "file not found"},
    {hipErrorLaunchFailure, "hipErrorLaunchFailure", "unspecified launch failure"},
    {hipErrorUnknown, "hipErrorUnknown", "unknown error"},
};

static _Thread_local hipError_t last_error;

static const struct wording* wording_of(hipError_t error) {
    const struct wording* wording = WORDINGS;
    while (wording->error != error && wording->error != hipErrorUnknown) {
        wording++;
    }
    return wording;
}

hipError_t fail_with(hipError_t error) {
    last_error = error;
    return error;
}

const char* hipGetErrorName(hipError_t error) { return wording_of(error)->name; }
const char* hipGetErrorString(hipError_t error) { return wording_of(error)->text; }
hipError_t hipPeekAtLastError(void) { return last_error; }
hipError_t hipExtGetLastError(void) { return hipGetLastError(); }

hipError_t hipGetLastError(void) {
    hipError_t error = last_error;
    last_error = hipSuccess;
    return error;
}
