description: What hipBLASLt's own CI measures
include: [api_overhead, matmul_set_1]
