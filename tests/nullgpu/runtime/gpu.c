#include "gpu.h"

#include <stdlib.h>
#include <string.h>

#include "settings.h"

#define INSTINCT ":sramecc+:xnack-"

static const struct gpu MODELS[] = {
    {"gfx908", INSTINCT, "AMD Instinct MI100", 120, 64, 1502, 32, 184},
    {"gfx90a", INSTINCT, "AMD Instinct MI210", 104, 64, 1700, 64, 181},
    {"gfx942", INSTINCT, "AMD Instinct MI300X", 304, 64, 2100, 192, 1300},
    {"gfx950", INSTINCT, "AMD Instinct MI355X", 256, 64, 2400, 288, 2500},
    {"gfx1100", "", "AMD Radeon RX 7900 XTX", 96, 32, 2500, 24, 122},
    {"gfx1101", "", "AMD Radeon RX 7800 XT", 60, 32, 2430, 16, 74},
    {"gfx1102", "", "AMD Radeon RX 7600", 32, 32, 2655, 8, 43},
    {"gfx1103", "", "AMD Radeon 780M", 12, 32, 2700, 8, 16},
    {"gfx1150", "", "AMD Radeon 890M", 16, 32, 2900, 8, 23},
    {"gfx1151", "", "AMD Radeon 8060S", 40, 32, 2900, 32, 59},
    {"gfx1200", "", "AMD Radeon RX 9060 XT", 32, 32, 3130, 16, 100},
    {"gfx1201", "", "AMD Radeon RX 9070 XT", 64, 32, 2970, 16, 190},
};

const struct gpu* gpu(void) {
    const char* arch = text_setting("NULLGPU_ARCH");
    for (size_t i = 0; i < sizeof MODELS / sizeof MODELS[0]; i++) {
        if (strcmp(MODELS[i].arch, arch ? arch : "gfx90a") == 0) {
            return &MODELS[i];
        }
    }
    refuse_setting("NULLGPU_ARCH");
}

int compute_units(void) { return (int)number_setting("NULLGPU_CUS", gpu()->compute_units); }

size_t memory_bytes(void) {
    return (size_t)(number_setting("NULLGPU_VRAM_GB", gpu()->gibibytes) * (1 << 30));
}

int pci_bus(int index) { return 5 + index; }

int gpus_within(const char* mask_variable) {
    int installed = (int)number_setting("NULLGPU_COUNT", 1);
    const char* mask = getenv(mask_variable);
    if (!mask) {
        return installed;
    }
    int named = *mask ? 1 : 0;
    for (const char* letter = mask; *letter; letter++) {
        named += *letter == ',';
    }
    return named < installed ? named : installed;
}
