"""Copies a folder of hipBLASLt's kernels, with one fault planted at random.

Usage: plant.py FROM TO ARCH none|band|exact|kernel|lost SEED [PART_OF_A_TABLE'S_NAME]

The copy is links, but for the file that changes. It prints JSON: a suite of some sizes that the fault reaches, and for
a kernel the part of its name that NULLGPU_SLOW takes, since the null GPU runs no code.
"""

import json
import random
import re
import struct
import sys
from pathlib import Path

import msgpack
import zstandard

TYPES = {"Half": "f16_r", "BFloat16": "bf16_r", "Float": "f32_r"}


def leaves(node):
    if "table" in node:
        return [node]
    return [leaf for row in node.get("rows", []) for leaf in leaves(row["library"])]


def plant_band(table, grid, chance):
    least_m = min(chance.choice([1, 256, 1024, 2048]), max(entry["key"][0] for entry in grid))
    counts = sorted({entry["key"][1] for entry in grid if entry["key"][0] >= least_m})
    low = chance.choice([count for count in counts if 16 <= count <= 4096] or counts)
    index = chance.choice(table["solutions"])["index"]
    band = [entry for entry in grid if entry["key"][0] >= least_m and low <= entry["key"][1] <= low * 1.4]
    for entry in band:
        entry["index"] = index
    return [entry["key"] for entry in band]


def plant_exact(table, leaf, chance):
    key = [chance.randrange(512, 8192), chance.randrange(16, 4096), 1, chance.randrange(512, 8192)]
    entry = {"key": key, "index": chance.choice(table["solutions"])["index"], "speed": 1.0}
    exact = {**leaf, "distance": "Equality", "table": [entry]}
    table["library"]["rows"].insert(0, {"predicate": {"type": "EqualityMatching"}, "library": exact})
    return [key]


def with_other_code(code_object, kernel):
    """The bundle, no longer compressed, with one bit of the kernel's first instruction changed."""
    bundle = bytearray(zstandard.ZstdDecompressor().decompressobj().decompress(code_object[32:]))
    elf = bundle.index(b"\x7fELF")
    (headers,), (count,) = struct.unpack_from("<Q", bundle, elf + 40), struct.unpack_from("<H", bundle, elf + 60)
    sections = [struct.unpack_from("<IIQQQQIIQQ", bundle, elf + headers + 64 * place) for place in range(count)]
    _, _, _, _, start, size, names, *_ = next(section for section in sections if section[1] == 11)
    for at in range(elf + start, elf + start + size, 24):
        name, _, _, section, address, _ = struct.unpack_from("<IBBHQQ", bundle, at)
        if bundle.startswith(kernel.encode() + b"\0", elf + sections[names][4] + name):
            bundle[elf + sections[section][4] + address - sections[section][3]] ^= 1
    return bundle


def replace(path, content):
    path.unlink()
    path.write_bytes(content)


def main(source, target, arch, kind, seed, part="(HH_HH|BB_BB|SS_SS)_(?!.*(GG|Aux|Grad))"):
    source, target, chance = Path(source).resolve(), Path(target), random.Random(seed)
    target.mkdir()
    for file in source.iterdir():
        if arch in file.name or "gfx" not in file.name:
            (target / file.name).symlink_to(file)
    if kind == "none":
        return
    path = chance.choice(sorted(file for file in target.glob(f"*{arch}.dat") if re.search(part, file.name)))
    table = msgpack.unpackb(path.read_bytes(), strict_map_key=False)
    leaf = max(leaves(table["library"]), key=lambda own: len(own["table"]))
    slow = None
    if kind == "kernel":
        index = chance.choice(leaf["table"])["index"]
        slow = next(solution["kernelName"] for solution in table["solutions"] if solution["index"] == index)
        keys = [entry["key"] for entry in leaf["table"] if entry["index"] == index]
        replace(path.with_suffix(".co"), with_other_code(path.with_suffix(".co").read_bytes(), slow))
    else:
        if kind == "lost":
            keys = [[1024, 1024, 1, 8]]
            for solution in table["solutions"]:
                solution["problemPredicate"]["value"].append({"type": "BoundSizeMultiple", "index": -1, "value": 64})
        else:
            keys = plant_band(table, leaf["table"], chance) if kind == "band" else plant_exact(table, leaf, chance)
        replace(path, msgpack.packb(table))
    problem = table["solutions"][0]["problemType"]
    fields = {"precision": TYPES[problem["aType"]], "bias_vector": bool(problem["useBias"]), "rotating": 512}
    fields |= {name: "T" if problem[name] else "N" for name in ["transA", "transB"]}
    keys = [key for key in keys if key[0] * key[1] * key[-1] < 1 << 38] or [[1, 1, 1, 1]]
    sizes = [[key[0], key[1], key[-1]] for key in chance.sample(keys, min(len(keys), 40))]
    print(
        json.dumps(
            {"slow": slow, "suite": {"problems": [{"kind": "matmul", "fields": fields, "sweep": {"m, n, k": sizes}}]}}
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
