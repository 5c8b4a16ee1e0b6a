description: Sets of fields that the hipBLASLt suites share
presets:
  bench: {initialization: trig_float, iters: 1000, cold_iters: 1000, rotating: 512}
