"""Has a real Tensile load configs and enumerate their solutions, which needs no GPU.

Usage: enumerate.py CHECKOUT load|count|write CONFIG...
Prints a line of JSON for each config: an error, or the valid and all candidates of each group.
`write` takes a sample of the valid ones instead, and counts those whose kernel can be generated.
"""

import contextlib
import io
import json
import sys

checkout, mode, *configs = sys.argv[1:]
sys.path.insert(0, checkout)

from Tensile import BenchmarkProblems, BenchmarkStructs, Common, KernelWriterAssembly

import yaml

SAMPLE = 4

TOOLS = {
    "HipConfig": "hipconfig",
    "ROCmAgentEnumeratorPath": "rocm_agent_enumerator",
    "CxxCompiler": "amdclang++",
    "CCompiler": "amdclang",
    "Assembler": "amdclang++",
    "OffloadBundler": "clang-offload-bundler",
}


def writes(solution):
    kernels = solution.getKernels()
    kernels = kernels if isinstance(kernels, list) else [kernels]
    writer = KernelWriterAssembly.KernelWriterAssembly(
        solution.getMinNaming(kernels), solution.getSerialNaming(kernels)
    )
    try:
        if hasattr(writer, "setTensileInstructions"):
            writer.setTensileInstructions(sys.modules["Tensile.TensileInstructions"].TensileInstructions())
            return bool(writer._getKernelSource(kernels[0]))
        return bool(writer.getKernelSource(kernels[0]))
    except (Exception, SystemExit) as error:  # noqa: BLE001 - Tensile refuses in any way
        print("reject:", solution["MacroTile0"], solution["MacroTile1"], solution["DepthU"], repr(error))
        return False


def groups(config):
    version = (config.get("GlobalParameters") or {}).get("MinimumRequiredVersion")
    if version is not None and not Common.versionIsCompatible(version):
        raise ValueError(f"it needs version {version}")
    for problem_type, *sizes in config.get("BenchmarkProblems") or []:
        for group in sizes or [{}]:
            process = BenchmarkStructs.BenchmarkProcess(problem_type, group)
            step = process[0]
            if mode != "load":
                forks = BenchmarkStructs.constructForkPermutations(step.forkParams, step.paramGroups)
                valid = BenchmarkProblems.generateForkedSolutions(process.problemType, step.constantParams, forks)
                sample = valid[:: len(valid) // SAMPLE + 1]
                yield [len(valid), len(forks)] if mode == "count" else [sum(map(writes, sample)), len(sample)]


with contextlib.redirect_stdout(io.StringIO()):
    Common.assignGlobalParameters({**TOOLS, "PrintSolutionRejectionReason": True})

for path in configs:
    said = io.StringIO()
    result = {"config": path}
    try:
        with open(path) as file, contextlib.redirect_stdout(said):
            result["groups"] = list(groups(yaml.load(file, yaml.CSafeLoader)))
    except (Exception, SystemExit) as error:  # noqa: BLE001 - Tensile refuses in any way
        result["error"] = f"{error!r:.200} {said.getvalue()[-200:]}"
    result["rejections"] = sorted({line[:120] for line in said.getvalue().splitlines() if line.startswith("reject:")})
    print(json.dumps(result), flush=True)
