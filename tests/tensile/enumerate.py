"""Has a real Tensile load configs and enumerate their solutions, which needs no GPU.

Usage: enumerate.py CHECKOUT load|count|assemble CONFIG...
Prints a line of JSON for each config: an error, or the valid and all candidates of each group.
`assemble` also generates and assembles each group's first and largest kernel, and lists those that fail.
"""

import contextlib
import io
import json
import subprocess
import sys

checkout, mode, *configs = sys.argv[1:]
sys.path.insert(0, checkout)
# Tensile prints warnings even while it is imported.
results, sys.stdout = sys.stdout, sys.stderr

from Tensile import BenchmarkProblems, BenchmarkStructs, Common, KernelWriterAssembly

import yaml

TOOLS = {
    "HipConfig": "hipconfig",
    "ROCmAgentEnumeratorPath": "rocm_agent_enumerator",
    "CxxCompiler": "amdclang++",
    "CCompiler": "amdclang",
    "Assembler": "amdclang++",
    "OffloadBundler": "clang-offload-bundler",
}


def assemble(solution):
    kernels = solution.getKernels()
    kernels = kernels if isinstance(kernels, list) else [kernels]
    writer = KernelWriterAssembly.KernelWriterAssembly(
        solution.getMinNaming(kernels), solution.getSerialNaming(kernels)
    )
    if hasattr(writer, "setTensileInstructions"):
        writer.setTensileInstructions(sys.modules["Tensile.TensileInstructions"].TensileInstructions())
        source = writer._getKernelSource(kernels[0])
    else:
        source = writer.getKernelSource(kernels[0])
    if "overflowed resources" in source:
        raise ValueError("it overflows its registers")
    major, minor, step = solution["ISA"]
    waves = "-mwavefrontsize64" if solution["WavefrontSize"] == 64 else "-mno-wavefrontsize64"
    command = ["amdclang++", "-xassembler", "-target", "amdgcn-amd-amdhsa", f"-mcpu=gfx{major}{minor}{step:x}"]
    command += ["-mcode-object-version=4", waves, "-c", "-o", "/dev/null", "-"]
    ran = subprocess.run(command, check=False, input=source, text=True, capture_output=True)
    if ran.returncode:
        raise ValueError(ran.stderr)


def unassembled(solutions):
    def bulk(solution):
        return solution["MacroTile0"] * solution["MacroTile1"], solution["DepthU"], solution["StreamK"]

    for solution in {id(one): one for one in (solutions[0], max(solutions, key=bulk))}.values():
        try:
            assemble(solution)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - Tensile refuses in any way
            yield f"{solution['MacroTile0']}x{solution['MacroTile1']}x{solution['DepthU']}: {error!r:.300}"


def enumerate_groups(config, result):
    version = (config.get("GlobalParameters") or {}).get("MinimumRequiredVersion")
    if version is not None and not Common.versionIsCompatible(version):
        raise ValueError(f"it needs version {version}")
    for problem_type, *sizes in config.get("BenchmarkProblems") or []:
        for group in sizes or [{}]:
            process = BenchmarkStructs.BenchmarkProcess(problem_type, group)
            step = process[0]
            if mode == "load":
                continue
            forks = BenchmarkStructs.constructForkPermutations(step.forkParams, step.paramGroups)
            valid = BenchmarkProblems.generateForkedSolutions(process.problemType, step.constantParams, forks)
            result["groups"].append([len(valid), len(forks)])
            if mode == "assemble" and valid:
                result["unassembled"] += unassembled(valid)


with contextlib.redirect_stdout(io.StringIO()):
    Common.assignGlobalParameters({**TOOLS, "PrintSolutionRejectionReason": True})

for path in configs:
    said = io.StringIO()
    result = {"config": path, "groups": [], "unassembled": []}
    try:
        with open(path) as file, contextlib.redirect_stdout(said):
            enumerate_groups(yaml.load(file, yaml.CSafeLoader), result)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - Tensile refuses in any way
        result["error"] = f"{error!r:.200} {said.getvalue()[-200:]}"
    result["rejections"] = sorted({line[:120] for line in said.getvalue().splitlines() if line.startswith("reject:")})
    print(json.dumps(result), file=results, flush=True)
