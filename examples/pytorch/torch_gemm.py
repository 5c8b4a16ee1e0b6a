#!/usr/bin/env python3
"""Times PyTorch GEMMs on the GPU, ROCm or CUDA, and prints perfctl's lines of JSON."""

import argparse
import json
import os
import sys
from pathlib import Path

import torch

MOST_SAMPLES = 10


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="--problems FILE times many in one process.")
    for size in "mnk":
        parser.add_argument(f"-{size}", type=int, required=True)
    parser.add_argument("--dtype", choices=["float32", "float16", "bfloat16"], default="float16")
    parser.add_argument("--layout", choices=["NN", "NT", "TN", "TT"], default="NT")
    parser.add_argument("--chunks", type=int, default=1, help="compute the rows in this many calls")
    parser.add_argument("--warmup", type=int, default=10, help="the calls before timing starts")
    parser.add_argument("--calls", type=int, default=200, help="the timed calls")
    return parser.parse_args(words)


def operand(rows: int, columns: int, transposed: bool, dtype: torch.dtype) -> torch.Tensor:
    if transposed:
        return torch.randn(columns, rows, dtype=dtype, device="cuda").T
    return torch.randn(rows, columns, dtype=dtype, device="cuda")


def measure(args: argparse.Namespace) -> dict[str, object]:
    if not torch.cuda.is_available():
        return {"skipped": "PyTorch sees no GPU"}
    # A setting of the build under test, to try with --env and --against-env.
    torch.backends.cuda.matmul.allow_tf32 = os.environ.get("TORCH_GEMM_TF32", "1") == "1"
    torch.manual_seed(0)
    dtype = getattr(torch, args.dtype)
    a = operand(args.m, args.k, args.layout[0] == "T", dtype)
    b = operand(args.k, args.n, args.layout[1] == "T", dtype)
    c = torch.empty(args.m, args.n, dtype=dtype, device="cuda")
    blocks = list(zip(a.chunk(args.chunks), c.chunk(args.chunks), strict=True))

    def multiply(calls: int) -> None:
        for _ in range(calls):
            for rows, result in blocks:
                torch.matmul(rows, b, out=result)

    samples = min(MOST_SAMPLES, args.calls)
    calls_per_sample = args.calls // samples
    # Nothing waits between the warm-up and the samples, so the GPU never cools down.
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(samples + 1)]
    multiply(args.warmup)
    marks[0].record()
    for mark in marks[1:]:
        multiply(calls_per_sample)
        mark.record()
    marks[-1].synchronize()

    reference = a[-16:].double() @ b.double()
    error = (c[-16:].double() - reference).norm() / reference.norm()
    return {
        "ns": [marks[at].elapsed_time(marks[at + 1]) * 1e6 / calls_per_sample for at in range(samples)],
        "flops": 2 * args.m * args.n * args.k,
        "correct": bool(error < 0.01),
        "device": torch.cuda.get_device_name(),
    }


def main() -> None:
    if sys.argv[1:2] != ["--problems"]:
        print(json.dumps(measure(parse_arguments(sys.argv[1:]))))
        return
    for line in Path(sys.argv[2]).read_text().splitlines():
        problem = json.loads(line)
        # `argv` is the command that would run the problem alone: python3, this script and its options.
        print(json.dumps(measure(parse_arguments(problem["argv"][2:]))))
        print(json.dumps({"done": problem["number"]}), flush=True)


if __name__ == "__main__":
    main()
