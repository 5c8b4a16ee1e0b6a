// The part of ROCm's management library that the clients call. They abort without it.

#include <stdbool.h>
#include <stdint.h>

#include "gpu.h"

enum { SUCCESS = 0, NOT_SUPPORTED = 2 };

struct frequencies {
    bool has_deep_sleep;
    uint32_t count;
    uint32_t current;
    uint64_t hertz[33];
};

int rsmi_init(uint64_t) { return SUCCESS; }
int rsmi_dev_gpu_metrics_info_get(uint32_t, void*) { return NOT_SUPPORTED; }

int rsmi_status_string(int, const char** text) {
    *text = "not supported by the null GPU";
    return SUCCESS;
}

int rsmi_num_monitor_devices(uint32_t* count) {
    *count = gpus_within("ROCR_VISIBLE_DEVICES");
    return SUCCESS;
}

int rsmi_dev_pci_id_get(uint32_t index, uint64_t* id) {
    *id = (uint64_t)pci_bus((int)index) << 8;
    return SUCCESS;
}

int rsmi_dev_metrics_xcd_counter_get(uint32_t, uint16_t* dies) {
    *dies = compute_units() > 200 ? 8 : 1;
    return SUCCESS;
}

int rsmi_dev_gpu_clk_freq_get(uint32_t, int, struct frequencies* frequencies) {
    *frequencies = (struct frequencies){.count = 1, .hertz = {gpu()->megahertz * 1000000ULL}};
    return SUCCESS;
}
