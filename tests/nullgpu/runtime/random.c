#include "random.h"

#include <math.h>
#include <sys/random.h>

#include "settings.h"

uint64_t scramble(uint64_t bits) {
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

double fraction_of(uint64_t bits) { return ldexp((double)(scramble(bits) >> 11), -53); }

double noise_factor(void) {
    uint64_t bits[2];
    if (getrandom(bits, sizeof bits, 0) != sizeof bits) {
        refuse_setting("NULLGPU_NOISE");
    }
    // The Box-Muller transform.
    double normal = sqrt(-2 * log1p(-fraction_of(bits[0]))) * cos(2 * M_PI * fraction_of(bits[1]));
    return exp(number_setting("NULLGPU_NOISE", 0) * normal);
}
