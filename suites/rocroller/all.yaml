description: Every routine rocRoller benchmark for the GPU
problems: []
