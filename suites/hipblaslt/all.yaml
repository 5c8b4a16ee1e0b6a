description: Every routine hipBLASLt benchmark for the GPU
problems: []
