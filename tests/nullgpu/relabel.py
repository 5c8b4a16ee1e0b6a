"""Passes gfx1201's solution tables off as gfx942's, which Debian does not ship."""

import argparse
from pathlib import Path

import msgpack

# gfx942 has the other kind of 8-bit float.
EIGHT_BIT_TYPES = {"Float8", "BFloat8", "Float8BFloat8", "BFloat8Float8"}


def for_gfx942(text):
    if text in EIGHT_BIT_TYPES:
        return text + "_fnuz"
    return text.replace("gfx1201", "gfx942").replace("ISA1201", "ISA942")


def convert(node):
    match node:
        case str():
            return for_gfx942(node)
        case list():
            return [convert(child) for child in node]
        case dict():
            return {convert(name): convert(child) for name, child in node.items()}
    return node


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="hipBLASLt's folder of tables and code objects")
    parser.add_argument("output", type=Path)
    folders = parser.parse_args()
    folders.output.mkdir(parents=True, exist_ok=True)
    for file in folders.library.iterdir():
        is_for_another_gpu = "gfx" in file.name and "gfx1201" not in file.name
        if is_for_another_gpu:
            continue
        target = folders.output / for_gfx942(file.name)
        target.unlink(missing_ok=True)
        if file.suffix == ".dat":
            table = msgpack.unpackb(file.read_bytes(), strict_map_key=False)
            target.write_bytes(msgpack.packb(convert(table)))
        else:
            target.symlink_to(file.resolve())


if __name__ == "__main__":
    main()
