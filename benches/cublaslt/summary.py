"""Chooses the GEMMs that a trial slows, and sums up its reports."""

import collections
import json
import random
import sys
from pathlib import Path
from typing import Any

CUDA_TYPES = {"f32_r": 0, "f16_r": 2, "bf16_r": 14}


def name_of(row: dict[str, Any]) -> str:
    fields = row["fields"]
    return f"{fields['m']}x{fields['n']}x{fields['k']}/{CUDA_TYPES[fields['a_type']]}"


def main(command: str, path: str, *args: str) -> None:
    report = json.loads(Path(path).read_text())
    if command == "choose":
        names = [name_of(row) for row in report["problems"]]
        print(",".join(["", *random.Random(args[1]).sample(names, int(args[0])), ""]))
    elif command == "statuses":
        statuses = collections.Counter(row["status"] for row in report["results"])
        print(path, dict(statuses), f"unchecked: {report['unchecked']}")
    else:
        rows = report["comparisons"]
        planted = [row for row in rows if f",{name_of(row)}," in args[0]]
        false = [name_of(row) for row in rows if row["verdict"] == "slower" and row not in planted]
        missed = [(name_of(row), row["verdict"], row["change"]) for row in planted if row["verdict"] != "slower"]
        changes = " ".join(f"{row['change']:+.1%}" for row in planted)
        print(f"caught {len(planted) - len(missed)} of {len(planted)} ({changes}); missed {missed}; false {false}")


if __name__ == "__main__":
    main(*sys.argv[1:])
