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

from logic_files import fit

perfctl, winners = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
fold_count = int(sys.argv[3]) if len(sys.argv) > 3 else 3


def dealt(rows):
    """Files of one name hold one problem type for several GPU models, so they stay together."""
    by_name = collections.defaultdict(list)
    for row in rows:
        by_name[row["source"].split("/")[-1]].append(row)
    folds = [[] for _ in range(fold_count)]
    for own in sorted(by_name.values(), key=len, reverse=True):
        min(folds, key=len).extend(own)
    return folds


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
        fit(perfctl, [row for fold in folds if fold is not held for row in fold], Path(name))
        for setting, options in [("32 candidates", ["--candidates", "32"]), ("defaults", [])]:
            for mode, table in recall(held, Path(name), *options).items():
                for label, score in table.items():
                    scores[setting, mode, label].append(score)
for key, own in sorted(scores.items()):
    sizes = sum(score["sizes"] for score in own)
    found, count = (sum(score[name] * score["sizes"] for score in own) / sizes for name in ("b", "per size"))
    print(f"{'; '.join(key)}: {found:.1f}% of {sizes} sizes, with {count:.1f} candidates a size")
