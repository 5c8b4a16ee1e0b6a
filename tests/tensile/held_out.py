"""Scores `tune config` on winners from logic files that the fit has not seen.

Usage: held_out.py PERFCTL WINNERS [FOLDS]
WINNERS is the corpus's folder with `winners.csv` and `recall.py`. The source files are dealt into folds. Each fold is
scored by `recall.py` with the weights that `tune fit` gives for the others. Prints the share of sizes whose
candidates have the winner's tile and depth.
"""

import collections
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

perfctl, winners = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
fold_count = int(sys.argv[3]) if len(sys.argv) > 3 else 3
TYPES = {"f32": 0, "f16": 4, "i32": 6, "bf16": 7, "i8": 8, "xf32": 10, "f8": 11, "bf8": 12}
PROBLEM = ("arch", "cus", "trans", "a_type", "b_type", "d_type", "compute")


def dealt(rows):
    """Files of one name hold one problem type for several GPU models, so they stay together."""
    by_name = collections.defaultdict(list)
    for row in rows:
        by_name[row["source"].split("/")[-1]].append(row)
    folds = [[] for _ in range(fold_count)]
    for own in sorted(by_name.values(), key=len, reverse=True):
        min(folds, key=len).extend(own)
    return folds


def logic(rows):
    first = rows[0]
    a, b = first["a_type"], first["b_type"]
    multiplied = TYPES[a] if a == b else {("f8", "bf8"): 13, ("bf8", "f8"): 14}.get((a, b), TYPES["f16"])
    problem_type = {
        "OperationType": "GEMM",
        "DataType": multiplied,
        "DataTypeA": TYPES[a],
        "DataTypeB": TYPES[b],
        "DestDataType": TYPES[first["d_type"]],
        "ComputeDataType": TYPES["i32" if first["compute"] == "i32" else "f32"],
        "F32XdlMathOp": TYPES["xf32" if first["compute"] == "xf32" else "f32"],
        "HighPrecisionAccumulate": a != "f32",
        "TransposeA": first["trans"][0] == "T",
        "TransposeB": first["trans"][1] == "T",
        "Batched": True,
        "UseBias": 0,
    }
    keys = ("MacroTile0", "MacroTile1", "DepthU", "GlobalSplitU")
    parts = {
        "CUCount": int(first["cus"]),
        "ProblemType": problem_type,
        "Solutions": [{key: int(row[key]) for key in keys} for row in rows],
        "ExactLogic": [[[int(row[key]) for key in ("m", "n", "batch", "k")], [at, 0]] for at, row in enumerate(rows)],
        "LibraryType": "Equality",
    }
    lines = [f"{key}: {json.dumps(value)}\n" for key, value in parts.items()]
    return f"ArchitectureName: {first['arch']}\n" + "".join(lines)


def fit(rows, folder):
    by_problem = collections.defaultdict(list)
    for row in rows:
        by_problem[tuple(row[key] for key in PROBLEM)].append(row)
    (folder / "logic").mkdir()
    for number, own in enumerate(by_problem.values()):
        (folder / f"logic/{number}.yaml").write_text(logic(own))
    command = [perfctl, "tune", "fit", folder / "logic", "-o", folder / "model.yaml"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def recall(rows, folder, *options):
    with open(folder / "held.csv", "w") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)
    command = [sys.executable, winners / "recall.py", perfctl, folder / "held.csv", "--limit", "0", "--json", "--"]
    return json.loads(subprocess.check_output([*command, "--model", folder / "model.yaml", *options]))


with open(winners / "winners.csv") as file:
    folds = dealt([row for row in csv.DictReader(file) if row["trust"] == "tuned"])
scores = collections.defaultdict(list)
for held in folds:
    with tempfile.TemporaryDirectory() as name:
        fit([row for fold in folds if fold is not held for row in fold], Path(name))
        for setting, options in [("32 candidates", ["--candidates", "32"]), ("defaults", [])]:
            for mode, table in recall(held, Path(name), *options).items():
                for label, score in table.items():
                    scores[setting, mode, label].append(score)
for key, own in sorted(scores.items()):
    sizes = sum(score["sizes"] for score in own)
    found, count = (sum(score[name] * score["sizes"] for score in own) / sizes for name in ("b", "per size"))
    print(f"{'; '.join(key)}: {found:.1f}% of {sizes} sizes, with {count:.1f} candidates a size")
