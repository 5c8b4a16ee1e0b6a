#!/usr/bin/env python3
"""Times one PyTorch GEMM on the GPU, ROCm or CUDA, and prints perfctl's line of JSON."""

import argparse
import json
import os

import torch

CALLS_PER_SAMPLE = 10


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for size in "mnk":
        parser.add_argument(f"-{size}", type=int, required=True)
    parser.add_argument("--dtype", choices=["float32", "float16", "bfloat16"], default="float16")
    parser.add_argument("--layout", choices=["NN", "NT", "TN", "TT"], default="NT")
    parser.add_argument("--chunks", type=int, default=1, help="compute the rows in this many calls")
    parser.add_argument("--samples", type=int, default=20)
    return parser.parse_args()


def operand(rows: int, columns: int, transposed: bool, dtype: torch.dtype) -> torch.Tensor:
    if transposed:
        return torch.randn(columns, rows, dtype=dtype, device="cuda").T
    return torch.randn(rows, columns, dtype=dtype, device="cuda")


def main() -> None:
    args = parse_arguments()
    if not torch.cuda.is_available():
        print(json.dumps({"skipped": "PyTorch sees no GPU"}))
        return
    # A setting of the build under test, to try with --env and --against-env.
    torch.backends.cuda.matmul.allow_tf32 = os.environ.get("TORCH_GEMM_TF32", "1") == "1"
    torch.manual_seed(0)
    dtype = getattr(torch, args.dtype)
    a = operand(args.m, args.k, args.layout[0] == "T", dtype)
    b = operand(args.k, args.n, args.layout[1] == "T", dtype)
    c = torch.empty(args.m, args.n, dtype=dtype, device="cuda")
    blocks = list(zip(a.chunk(args.chunks), c.chunk(args.chunks), strict=True))

    def sample_ns() -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(CALLS_PER_SAMPLE):
            for rows, result in blocks:
                torch.matmul(rows, b, out=result)
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) * 1e6 / CALLS_PER_SAMPLE

    sample_ns()  # Warms up.
    samples = [sample_ns() for _ in range(args.samples)]
    reference = a[-16:].double() @ b.double()
    error = (c[-16:].double() - reference).norm() / reference.norm()
    line = {
        "ns": samples,
        "flops": 2 * args.m * args.n * args.k,
        "correct": bool(error < 0.01),
        "device": torch.cuda.get_device_name(),
    }
    print(json.dumps(line))


if __name__ == "__main__":
    main()
