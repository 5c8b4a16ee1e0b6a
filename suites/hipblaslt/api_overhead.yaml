description: Host time of each API call
problems:
  - kind: api-overhead
