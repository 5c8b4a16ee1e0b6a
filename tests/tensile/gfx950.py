"""Fits gfx950's weights, and scores `tune config` on models that the fit has not seen.

Usage: gfx950.py PERFCTL TUNINGS AITER [WEIGHTS]
TUNINGS is a clone of Z-Y00/hipblaslt-tunning-helper, which has the time of every candidate in 171 tunings on an MI350X.
AITER is a mirror clone of ROCm/aiter, whose history has tables of the fastest kernel that hipBLASLt ships for a size.
Each family of models is scored with weights fitted to the others. WEIGHTS gets those fitted to all. It needs zstd.
"""

import collections
import csv
import io
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from logic_files import fit

import yaml

perfctl, tunings, aiter = (Path(name).resolve() for name in sys.argv[1:4])
CANDIDATES = 16
# The recipes and their variations were chosen on the timings of Llama and Mistral alone.
FAMILIES = {"Llama and Mistral": "llama|mistral", "DeepSeek and Qwen": "deepseek|dsv3|kimi|qwen|q3vl"}
SIZES_PER_WEIGHT = 8
# A config's parameters as a kernel's name has them, with Tensile's defaults.
PARAMETERS = {
    "1LDSBuffer": ("LDSB", 0),
    "ClusterLocalRead": ("CLR", 1),
    "DirectToLds": ("DTLA", 0),
    "NonTemporalA": ("NTA", 0),
    "NonTemporalB": ("NTB", 0),
    "NonTemporalD": ("NTD", 0),
    "NumElementsPerBatchStore": ("NEPBS", 0),
    "StaggerU": ("SU", 32),
    "StaggerUStride": ("SUS", 128),
    "StreamK": ("SK", 0),
    "StreamKXCCMapping": ("SKXCCM", 0),
    "TransposeLDS": ("TLDS", -1),
    "WorkGroupMapping": ("WGM", 8),
    "WorkGroupMappingXCC": ("WGMXCC", 1),
}
Kernel = collections.namedtuple("Kernel", ["tile", "instruction", "wave_tile", "parameters"])
Gemm = collections.namedtuple("Gemm", ["family", "trans", "size", "winner", "speeds"])


def git(repository, *arguments):
    return subprocess.check_output(["git", "-C", repository, *arguments])


def family_of(name):
    return next((family for family, words in FAMILIES.items() if re.search(words, name.lower())), "others")


def kernel_named(name):
    *tile, instruction = map(int, re.search(r"_MT(\d+)x(\d+)x(\d+)_MI(\d+)", name).groups())
    values = dict(re.findall(r"_([A-Z]+)(\d+(?:_\d+)*)(?=_|$)", name))
    parameters = {key: int(values.get(word, default)) for key, (word, default) in PARAMETERS.items()}
    parameters["DirectToLds"] |= int(values.get("DTLB", 0))
    return Kernel(tuple(tile), instruction, values["MIWT"], tuple(parameters.items()))


def timed_gemms():
    kernels = {}
    for path in git(tunings, "ls-tree", "--name-only", "HEAD", "tunning_results/bf16/").decode().splitlines():
        if not path.endswith(".tar.zst"):
            continue
        extract = ["tar", "--zstd", "-xO", "--occurrence", "--wildcards", "*/2_BenchmarkData/*.csv"]
        text = subprocess.run(extract, input=git(tunings, "show", f"HEAD:{path}"), capture_output=True, check=False)
        for row in csv.DictReader(io.StringIO(text.stdout.decode()), skipinitialspace=True):
            speeds = {}
            for name in (name for name in row if name.startswith("Cijk")):
                kernels[name] = kernels.get(name) or kernel_named(name)
                # Of two kernels that differ in nothing that is compared here, the slower counts.
                speeds[kernels[name]] = min(float(row[name]), speeds.get(kernels[name], float("inf")))
            winner = kernel_named(row["WinnerName"])
            speeds = {kernel: speed / float(row["WinnerGFlops"]) for kernel, speed in speeds.items()}
            trans = ("T" if "Alik" in row["WinnerName"] else "N") + ("T" if "Bjlk" in row["WinnerName"] else "N")
            size = tuple(int(row[key]) for key in ("SizeI", "SizeJ", "SizeL"))
            yield Gemm(family_of(path), trans, size, winner, speeds)


def shipped_gemms():
    """The newest winner of each size. Some tables have every token count, so a few stand for each weight matrix."""
    by_weight = collections.defaultdict(dict)
    changes = git(
        aiter,
        "log",
        "--all",
        "--format=",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--diff-filter=AM",
        "--",
        "*tuned_gemm.csv",
    )
    for *_, blob, _, path in (line.split() for line in changes.decode().splitlines() if "a8w8" not in line):
        text = subprocess.run(["git", "-C", aiter, "cat-file", "blob", blob], capture_output=True, check=False).stdout
        for row in csv.DictReader(io.StringIO(text.decode() if b"ISA950" in text else "")):
            for name in (cell for cell in row.values() if "_ISA950_" in str(cell) and "_BBS_" in cell):
                m, n, k = (int(row[key]) for key in "NMK")
                by_weight[m, k].setdefault(n, Gemm(family_of(path), "TN", (m, n, k), kernel_named(name), {}))
    for gemms in by_weight.values():
        by_doubling = {n.bit_length(): gemms[n] for n in sorted(gemms)}
        kept = list(by_doubling.values())
        yield from kept[:: -(-len(kept) // SIZES_PER_WEIGHT)]


def fit_to(gemms, folder):
    rows = []
    for gemm in gemms:
        row = {"arch": "gfx950", "cus": 256, "trans": gemm.trans, "compute": "f32", "batch": 1, "GlobalSplitU": 0}
        row |= dict.fromkeys(("a_type", "b_type", "d_type"), "bf16") | dict(zip("mnk", gemm.size))
        rows.append(row | dict(zip(("MacroTile0", "MacroTile1", "DepthU"), gemm.winner.tile)))
    return fit(perfctl, rows, folder)


def candidates(gemm, model):
    config = model.with_name("config.yaml")
    command = [perfctl, "-q", "tune", "config", "--arch", "gfx950", "--type", "bf16", "--transpose", gemm.trans]
    command += ["--size", "x".join(map(str, gemm.size)), "--candidates", str(CANDIDATES), "--model", model]
    subprocess.run([*command, "-o", config], check=True, stdout=subprocess.DEVNULL)
    group = yaml.load(config.read_text(), yaml.CSafeLoader)["BenchmarkProblems"][0][1]
    config.unlink()
    common = {key: values[0] for entry in group["BenchmarkCommonParameters"] for key, values in entry.items()}
    for own in group["ForkParameters"][0]["Groups"][0]:
        own = common | own
        side, _, _, _, _, m, n, across, down = own["MatrixInstruction"]
        parameters = tuple((key, own.get(key, default)) for key, (_, default) in PARAMETERS.items())
        yield Kernel((side * m * across, side * n * down, own["DepthU"]), side, f"{m}_{n}", parameters)


def kind(kernel):
    parameters = dict(kernel.parameters)
    return kernel.tile, parameters["DirectToLds"], parameters["StreamK"]


def percent(flags):
    return f"{sum(flags)} of {len(flags)} ({100 * sum(flags) / len(flags):.1f}%)"


def report(family, scored):
    timed = [(gemm, own) for gemm, own in scored if gemm.speeds]
    # A candidate that was not timed counts as of no speed.
    speeds = [max(gemm.speeds.get(kernel, 0) for kernel in own) for gemm, own in timed]
    print(f"{family}, with {CANDIDATES} candidates:")
    print(f"  97% of the winner's speed: {percent([speed >= 0.97 for speed in speeds])}")
    print(f"  median share of its speed: {100 * statistics.median(speeds):.1f}%")
    print(f"  the winner's kind: {percent([kind(gemm.winner) in map(kind, own) for gemm, own in timed])}")
    print(f"  wrong answers: {sum(gemm.speeds.get(kernel, 0) < 0 for gemm, own in timed for kernel in own)}")
    shipped = [(gemm, own) for gemm, own in scored if not gemm.speeds]
    found = [(gemm.size[1] <= 64, gemm.winner.tile in [kernel.tile for kernel in own]) for gemm, own in shipped]
    print(f"  the shipped winner's tile and depth: {percent([is_found for _, is_found in found])}")
    print(f"  the same, for N up to 64: {percent([is_found for is_skinny, is_found in found if is_skinny])}")


gemms = [*timed_gemms(), *shipped_gemms()]
print(f"{len(gemms)} GEMMs, {sum(bool(gemm.speeds) for gemm in gemms)} of them timed")
everything = []
for family in FAMILIES:
    held = [gemm for gemm in gemms if gemm.family == family]
    # Models of two families can have a weight matrix of the same shape.
    shapes = {(gemm.size[0], gemm.size[2]) for gemm in held}
    with tempfile.TemporaryDirectory() as name:
        model = fit_to([gemm for gemm in gemms if (gemm.size[0], gemm.size[2]) not in shapes], Path(name))
        scored = [(gemm, list(candidates(gemm, model))) for gemm in held]
    report(family, scored)
    everything += scored
report("Both", everything)
if len(sys.argv) > 4:
    with tempfile.TemporaryDirectory() as name:
        Path(sys.argv[4]).write_text(fit_to(gemms, Path(name)).read_text())
