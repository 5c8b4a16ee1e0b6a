"""Chooses the GEMMs of a trial, and sums up its reports."""

import collections
import json
import os
import random
import sys
from pathlib import Path
from typing import Any

Sizes = tuple[int, int, int]
CUDA_TYPES = {"f32_r": 0, "f16_r": 2, "bf16_r": 14}


def name_of(row: dict[str, Any]) -> str:
    fields = row["fields"]
    return f"{fields['m']}x{fields['n']}x{fields['k']}/{CUDA_TYPES[fields['a_type']]}"


def sizes_of(row: dict[str, Any]) -> Sizes:
    return row["fields"]["m"], row["fields"]["n"], row["fields"]["k"]


def rows_of(name: str, key: str) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads(Path(f"{name}.json").read_text())[key]
    return rows


def print_suite(gemms: list[tuple[Sizes, dict[str, Any]]]) -> None:
    usual = {"transA": "T", "precision": "bf16_r", "rotating": 512, "cold_iters": 100, "iters": 400}
    problems = [{"kind": "matmul", "fields": {**usual, "m": m, "n": n, "k": k, **own}} for (m, n, k), own in gemms]
    print(json.dumps({"problems": problems}, indent=1))


def winners_at(sizes: list[Sizes]) -> dict[str, dict[Sizes, int | None]]:
    """What each way of tuning would run at each size. None is the default."""
    ways: dict[str, dict[Sizes, int | None]] = {"default": dict.fromkeys(sizes)}
    for name in ["carried", "searched"]:
        ways[name] = {sizes_of(row): row["fields"]["solution_index"] for row in rows_of(name, "best")}
    ways["fastest"] = {sizes_of(row): row["facts"]["solution_index"] for row in rows_of("fastest", "results")}
    return {name: {size: own[size] for size in sizes} for name, own in ways.items()}


def print_savings(sizes: list[Sizes]) -> None:
    """From launches that played no part in any choice."""
    ns = {(sizes_of(row), row["fields"]["solution_index"]): row["median_ns"] for row in rows_of("again", "results")}
    ways = winners_at(sizes)
    layers = {f"{m}xTx{k}": [size for size in sizes if size[::2] == (m, k)] for m, _, k in sizes}
    for layer, own in {**layers, "all": sizes}.items():
        totals = {name: sum(ns[size, way[size]] for size in own) for name, way in ways.items()}
        saved = {name: 1 - total / totals["default"] for name, total in totals.items()}
        print(f"{layer}, {len(own)} GEMMs: carried winners save {saved['carried']:.2%}")
        for name, what in [("searched", "a full search"), ("fastest", "the fastest of all, unconfirmed,")]:
            share = f"{saved['carried'] / saved[name]:.0%}" if saved[name] > 0 else "no share"
            print(f"  {what} saves {saved[name]:.2%}: carried reach {share} of it")
    changes = [ns[size, index] / ns[size, None] - 1 for size, index in ways["carried"].items() if index]
    slower = sum(change > 0 for change in changes)
    print(f"{len(changes)} carried rows, {slower} slower when measured again; worst {max(changes, default=0):+.1%}")


def carry_trial(command: str, report: dict[str, Any], *args: str) -> None:
    if command == "tokens":
        searched = [8 << power for power in range(8)]
        others = random.Random(int(os.environ.get("SEED", "1"))).sample(
            [count for count in range(9, 1024) if count not in searched], 30
        )
        print(",".join(map(str, searched + others)))
        return
    sizes = sorted(sizes_of(row) for row in report["best"] if row["basis"] == "carried")
    if command == "sizes":
        print_suite([(size, {"algo_method": "all"} if args else {}) for size in sizes])
    elif command == "winners":
        chosen = dict.fromkeys(pair for way in winners_at(sizes).values() for pair in way.items())
        print_suite([(size, {"solution_index": index} if index else {}) for size, index in chosen])
    else:
        print_savings(sizes)


def scan_trial(command: str, report: dict[str, Any]) -> None:
    cliffs = [row for row in report["findings"] if row["kind"] == "cliff" and row["loss"] >= 0.2]
    if command == "cliffs":
        problems = [
            {"kind": "matmul", "fields": {**row["fields"], "solution_index": index}}
            for row in cliffs
            for index in [None, row["solution_index"]]
        ]
        print(json.dumps({"problems": problems}, indent=1))
        return
    ns = {(sizes_of(row), row["fields"]["solution_index"]): row["median_ns"] for row in rows_of("again", "results")}
    for row in cliffs:
        again = ns[sizes_of(row), None] / ns[sizes_of(row), row["solution_index"]] - 1
        print(f"{sizes_of(row)}: {row['loss']:.0%} in the scan, and {again:.0%} in a fresh run")


def main(command: str, path: str, *args: str) -> None:
    report = json.loads(Path(path).read_text())
    if command == "choose":
        names = [name_of(row) for row in report["problems"]]
        print(",".join(["", *random.Random(args[1]).sample(names, int(args[0])), ""]))
    elif command in ["tokens", "sizes", "winners", "carry"]:
        carry_trial(command, report, *args)
    elif command in ["cliffs", "losses"]:
        scan_trial(command, report)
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
