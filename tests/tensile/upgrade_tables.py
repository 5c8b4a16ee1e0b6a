"""Makes a library that TensileLite 4 built loadable by the hipBLASLt of ROCm 7.

Usage: upgrade_tables.py LIBRARY
It adds the index of solutions and the fields that came later. Kernels and tables of sizes stay as they are.
"""

import sys
from pathlib import Path

import msgpack

LATER_FIELDS = {
    "problemType": {"swizzleTensorA": False, "swizzleTensorB": False},
    "internalArgsSupport": {"useSFC": False},
    "sizeMapping": {
        "CUOccupancy": 1,
        "PrefetchGlobalRead": 2,
        "MathClocksUnrolledLoop": 0,
        "synchronizerSizePerWG": 0,
        "nonTemporalA": 0,
        "nonTemporalB": 0,
    },
}


def upgrade(solution):
    for part, fields in LATER_FIELDS.items():
        solution[part] = fields | solution[part]
    # The check of the workspace became a predicate of another kind.
    predicates = solution["problemPredicate"]["value"]
    predicates[:] = [predicate for predicate in predicates if predicate["type"] != "WorkspaceCheck"]
    solution["taskPredicate"] = {"type": "WorkspaceCheck"}


library = Path(sys.argv[1])
first_indices = {}
for file in library.glob("TensileLibrary_*Contraction*.dat"):
    table = msgpack.unpackb(file.read_bytes(), strict_map_key=False)
    for solution in table["solutions"]:
        upgrade(solution)
    first_indices[min(solution["index"] for solution in table["solutions"])] = file.stem
    file.write_bytes(msgpack.packb(table))
(library / "TensileLiteLibrary_lazy_Mapping.dat").write_bytes(msgpack.packb(first_indices))
