// Lists the null GPUs as rocminfo would.

#include <stdio.h>

#include "runtime/gpu.h"

int main(void) {
    const struct gpu* model = gpu();
    puts("ROCk module is loaded\n==========\nHSA Agents\n==========");
    puts("*******\nAgent 1\n*******\n  Name: Processor\n  Node: 0\n  Device Type: CPU");
    for (int index = 0; index < gpus_within("ROCR_VISIBLE_DEVICES"); index++) {
        printf("*******\nAgent %d\n*******\n", index + 2);
        printf("  Name: %s\n", model->arch);
        printf("  Uuid: GPU-%016x\n", index + 1);
        printf("  Marketing Name: %s\n", model->name);
        printf("  Node: %d\n", index + 1);
        printf("  Device Type: GPU\n");
        printf("  Max Clock Freq. (MHz): %d\n", model->megahertz);
        printf("  BDFID: %d\n", pci_bus(index) << 8);
        printf("  Compute Unit: %d\n", compute_units());
        printf("  Memory Properties:\n");
        printf("  Pool Info:\n    Pool 1\n      Segment: GLOBAL; FLAGS: COARSE GRAINED\n");
        printf("      Size: %zu(%#zx) KB\n", memory_bytes() >> 10, memory_bytes() >> 10);
    }
    puts("*** Done ***");
    return 0;
}
