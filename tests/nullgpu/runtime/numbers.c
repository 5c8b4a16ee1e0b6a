#include "numbers.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

// A float of 8 or 16 bits. No matrix here holds an infinity or a NaN.
struct format {
    int bits;
    int mantissa_bits;
    int bias;
    double largest;
};

static struct format format_of(hipDataType type) {
    switch (type) {
        case HIP_R_16F:
            return (struct format){16, 10, 15, 65504};
        case HIP_R_16BF:
            return (struct format){16, 7, 127, 3e38};
        case HIP_R_8F_E4M3:
            return (struct format){8, 3, 7, 448};
        case HIP_R_8F_E4M3_FNUZ:
            return (struct format){8, 3, 8, 240};
        case HIP_R_8F_E5M2_FNUZ:
            return (struct format){8, 2, 16, 57344};
        default:
            return (struct format){8, 2, 15, 57344};
    }
}

static double decode(struct format format, unsigned code) {
    unsigned sign = 1U << (format.bits - 1);
    unsigned one = 1U << format.mantissa_bits;
    int exponent = (int)((code & ~sign) / one);
    unsigned mantissa = code % one + (exponent > 0 ? one : 0);
    double size =
        ldexp(mantissa, (exponent > 0 ? exponent : 1) - format.bias - format.mantissa_bits);
    return (code & sign) ? -size : size;
}

static unsigned encode(struct format format, double value) {
    double size = fmin(fabs(value), format.largest);
    bool is_normal = size >= ldexp(1, 1 - format.bias);
    int exponent = is_normal ? ilogb(size) + format.bias : 1;
    unsigned steps = (unsigned)rint(ldexp(size, format.mantissa_bits + format.bias - exponent));
    // The leading 1 of a normal number carries into the exponent.
    unsigned code = ((unsigned)(exponent - 1) << format.mantissa_bits) + steps;
    // In the fnuz types, a negative zero is the NaN.
    return value < 0 && code > 0 ? code | 1U << (format.bits - 1) : code;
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
            return decode(format_of(type), ((const uint16_t*)array)[index]);
        default:
            return decode(format_of(type), ((const uint8_t*)array)[index]);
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
            ((int32_t*)array)[index] = (int32_t)rint(value);
            break;
        case HIP_R_8I:
            ((int8_t*)array)[index] = (int8_t)fmax(INT8_MIN, fmin(INT8_MAX, rint(value)));
            break;
        case HIP_R_16F:
        case HIP_R_16BF:
            ((uint16_t*)array)[index] = (uint16_t)encode(format_of(type), value);
            break;
        default:
            ((uint8_t*)array)[index] = (uint8_t)encode(format_of(type), value);
    }
}
