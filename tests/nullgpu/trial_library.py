"""Stands in for classic Tensile's TensileCreateLibrary, with no compiler.

The library is rocBLAS's own for f16 TN GEMMs on gfx942, with the logic's table of sizes in place of the shipped one.
Each solution of the logic is the shipped one whose kernel has its name.
"""

import argparse
import shutil
from pathlib import Path

import msgpack

import yaml

TABLES = "TensileLibrary_Type_HH_HPA_Contraction_l_Alik_Bljk_Cijk_Dijk*gfx942.dat"


def read(path):
    return msgpack.unpackb(path.read_bytes(), strict_map_key=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shipped", type=Path, help="rocBLAS's folder of tables and code objects")
    parser.add_argument("logic", type=Path)
    parser.add_argument("output", type=Path)
    folders, _ = parser.parse_known_args()
    [logic] = [yaml.safe_load(file.read_text()) for file in folders.logic.rglob("*.yaml")]
    tables = {file.name: read(file) for file in folders.shipped.glob(TABLES)}
    by_name = {solution["name"]: solution for table in tables.values() for solution in table["solutions"]}
    solutions = [by_name[own["SolutionNameMin"]] | {"libraryLogicIndex": own["SolutionIndex"]} for own in logic[5]]
    rows = [
        {"key": [m, n, k], "index": solutions[position]["index"], "speed": 1.0}
        for (m, n, _, k), (position, _) in sorted(logic[7])
    ]
    library = folders.output / "library"
    shutil.copytree(folders.shipped, library, copy_function=lambda source, link: Path(link).symlink_to(source))
    for name, table in tables.items():
        table["solutions"] = solutions
        last = table["library"]["rows"][-1]
        last["library"]["table"] = rows if last["library"]["distance"] == "Euclidean" else []
        table["library"]["rows"] = [last] if last["library"]["table"] else []
        (library / name).unlink()
        (library / name).write_bytes(msgpack.packb(table))


if __name__ == "__main__":
    main()
