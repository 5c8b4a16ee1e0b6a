description: Host time per generated instruction
problems:
  - kind: codegen
    fields: {instCount: 40000}
    sweep:
      instructions: [comments, simple_mi, complex_mi_with_coop]
