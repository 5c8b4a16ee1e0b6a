#!/usr/bin/env python3
"""Records how 63 GEMMs vary from process to process when nothing changes. Its argument is the seconds to run."""

import itertools
import json
import os
import sys
import time

from torch_gemm import measure, parse_arguments

ROWS = [16, 128, 512, 1024, 2048, 4096, 8192]
WEIGHTS = [(1024, 1024), (4096, 4096), (2048, 8192)]
TYPES = ["float16", "bfloat16", "float32"]


def launch(number: int) -> None:
    for dtype, m, (n, k) in itertools.product(TYPES, ROWS, WEIGHTS):
        result = measure(parse_arguments(f"-m {m} -n {n} -k {k} --dtype {dtype} --calls 100".split()))
        print(json.dumps({"launch": number, "problem": f"{dtype}:{m}:{n}:{k}", "ns": result["ns"]}), flush=True)


def main() -> None:
    end = time.monotonic() + float(sys.argv[1])
    for number in itertools.count():
        if time.monotonic() >= end:
            return
        # The child opens the GPU afresh, and need not import PyTorch again.
        if os.fork() == 0:
            launch(number)
            os._exit(0)
        if os.wait()[1] != 0:
            sys.exit("a launch failed")


if __name__ == "__main__":
    main()
