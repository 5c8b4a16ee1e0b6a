"""Writes rows of winners as logic files, and has `tune fit` learn from them."""

import collections
import json
import subprocess

TYPES = {"f32": 0, "f16": 4, "i32": 6, "bf16": 7, "i8": 8, "xf32": 10, "f8": 11, "bf8": 12}
PROBLEM = ("arch", "cus", "trans", "a_type", "b_type", "d_type", "compute")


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


def fit(perfctl, rows, folder):
    by_problem = collections.defaultdict(list)
    for row in rows:
        by_problem[tuple(row[key] for key in PROBLEM)].append(row)
    (folder / "logic").mkdir()
    for number, own in enumerate(by_problem.values()):
        (folder / f"logic/{number}.yaml").write_text(logic(own))
    command = [perfctl, "tune", "fit", folder / "logic", "-o", folder / "model.yaml"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folder / "model.yaml"
