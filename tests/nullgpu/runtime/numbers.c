#include "numbers.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

// A float of 8 or 16 bits.
struct format {
    hipDataType type;
    int bits;
    int mantissa_bits;
    int bias;
    // Codes. Those above the largest number's are infinity, if there is one, and then NaNs.
    unsigned largest, infinity, nan;
};

static const struct format FORMATS[] = {
    {HIP_R_16F, 16, 10, 15, 0x7bff, 0x7c00, 0x7e00},
    {HIP_R_16BF, 16, 7, 127, 0x7f7f, 0x7f80, 0x7fc0},
    {HIP_R_8F_E4M3, 8, 3, 7, 0x7e, 0, 0x7f},
    {HIP_R_8F_E4M3_FNUZ, 8, 3, 8, 0x7f, 0, 0x80},
    {HIP_R_8F_E5M2_FNUZ, 8, 2, 16, 0x7f, 0, 0x80},
    {HIP_R_8F_E5M2, 8, 2, 15, 0x7b, 0x7c, 0x7e},
};

enum { FORMAT_COUNT = sizeof FORMATS / sizeof FORMATS[0] };

// A type that is not known is taken for the last.
static const struct format* format_of(hipDataType type) {
    int place = 0;
    while (place < FORMAT_COUNT - 1 && FORMATS[place].type != type) {
        place++;
    }
    return &FORMATS[place];
}

static double decode(const struct format* format, unsigned code) {
    unsigned sign = 1U << (format->bits - 1);
    unsigned one = 1U << format->mantissa_bits;
    unsigned magnitude = code & ~sign;
    int exponent = (int)(magnitude / one);
    unsigned mantissa = code % one + (exponent > 0 ? one : 0);
    double size =
        ldexp(mantissa, (exponent > 0 ? exponent : 1) - format->bias - format->mantissa_bits);
    if (code == format->nan || magnitude > format->largest) {
        size = magnitude > 0 && magnitude == format->infinity ? INFINITY : NAN;
    }
    return (code & sign) ? -size : size;
}

// The value of each code.
static const float* values_of(hipDataType type) {
    static float tables[FORMAT_COUNT][1 << 16];
    const struct format* format = format_of(type);
    float* table = tables[format - FORMATS];
    if (table[1] == 0) {
        for (unsigned code = 0; code < 1U << format->bits; code++) {
            table[code] = (float)decode(format, code);
        }
    }
    return table;
}

static unsigned encode(const struct format* format, double value) {
    if (isnan(value) || value == 0) {
        return value == 0 ? 0 : format->nan;
    }
    double size = fmin(fabs(value), 0x1p128);
    bool is_normal = size >= ldexp(1, 1 - format->bias);
    int exponent = is_normal ? ilogb(size) + format->bias : 1;
    unsigned steps = (unsigned)rint(ldexp(size, format->mantissa_bits + format->bias - exponent));
    // The leading 1 of a normal number carries into the exponent.
    unsigned code = ((unsigned)(exponent - 1) << format->mantissa_bits) + steps;
    if (code > format->largest) {
        code = format->bits == 8 ? format->largest : format->infinity;
    }
    // In the fnuz types, a negative zero is the NaN.
    return value < 0 && code > 0 ? code | 1U << (format->bits - 1) : code;
}

static double nearest_integer(double value, double least, double greatest) {
    return fmin(greatest, fmax(least, rint(value)));
}

size_t bytes_of(hipDataType type) {
    switch (type) {
        case HIP_R_64F:
            return 8;
        case HIP_R_32F:
        case HIP_R_32I:
            return 4;
        case HIP_R_16F:
        case HIP_R_16BF:
            return 2;
        default:
            return 1;
    }
}

double load(hipDataType type, const void* array, size_t index) {
    switch (type) {
        case HIP_R_64F:
            return ((const double*)array)[index];
        case HIP_R_32F:
            return ((const float*)array)[index];
        case HIP_R_32I:
            return ((const int32_t*)array)[index];
        case HIP_R_8I:
            return ((const int8_t*)array)[index];
        case HIP_R_16F:
        case HIP_R_16BF:
            return values_of(type)[((const uint16_t*)array)[index]];
        default:
            return values_of(type)[((const uint8_t*)array)[index]];
    }
}

void load_all(hipDataType type, const void* array, size_t count, double* out) {
    for (size_t i = 0; i < count; i++) {
        out[i] = load(type, array, i);
    }
}

void store(hipDataType type, void* array, size_t index, double value) {
    switch (type) {
        case HIP_R_64F:
            ((double*)array)[index] = value;
            break;
        case HIP_R_32F:
            ((float*)array)[index] = (float)value;
            break;
        case HIP_R_32I:
            ((int32_t*)array)[index] = (int32_t)nearest_integer(value, INT32_MIN, INT32_MAX);
            break;
        case HIP_R_8I:
            ((int8_t*)array)[index] = (int8_t)nearest_integer(value, INT8_MIN, INT8_MAX);
            break;
        case HIP_R_16F:
        case HIP_R_16BF:
            ((uint16_t*)array)[index] = (uint16_t)encode(format_of(type), value);
            break;
        default:
            ((uint8_t*)array)[index] = (uint8_t)encode(format_of(type), value);
    }
}

double rounded(hipDataType type, double value) {
    double room;
    store(type, &room, 0, value);
    return load(type, &room, 0);
}
