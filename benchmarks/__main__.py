"""Print each suite as a Markdown table. Exits with 1 if two sides disagree on the numbers."""

import argparse
import platform
import sys
import warnings
from importlib.metadata import version
from pathlib import Path

import psutil
from threadpoolctl import threadpool_info

from benchmarks import breadth, calibration, costs, scale, sparse, speed, trees

SUITES = {
    "table": speed.table,
    "precision": speed.precision,
    "breadth": breadth.breadth,
    "plugin": speed.plugin,
    "costs": costs.costs,
    "growth": scale.growth,
    "workflow": scale.workflow,
    "sparse": sparse.peers,
    "trees": trees.peers,
    "calibration": calibration.calibration,
}
USUAL = [name for name in SUITES if name != "calibration"]  # which runs thousands of studies


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    blas = {
        f"{pool['internal_api']} {pool['version']} ({pool.get('architecture')} kernel)"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    packages = ("biasvar", "numpy", "scipy", "numba", "scikit-learn", "snakemake")
    return (
        f"{next(names, platform.machine())}, {psutil.cpu_count()} cores,"
        f" {psutil.virtual_memory().total / 1e9:.0f} GB, load {psutil.getloadavg()[0]:.1f};"
        f" {', '.join(sorted(blas))}, one thread; Python {platform.python_version()},"
        f" {', '.join(f'{name} {version(name)}' for name in packages)}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}")
    parser.add_argument("--only", metavar="NAME", default="", help="rows whose name contains NAME")
    arguments = parser.parse_args()
    for name in set(arguments.suites) - set(SUITES):
        parser.error(f"no suite {name!r}; expected one of {', '.join(SUITES)}")
    # Baselines warn of every fit that ends on its budget; the agreement check judges them instead.
    warnings.filterwarnings("ignore", module="sklearn|scipy")
    print(hardware())
    disagreements = 0
    for name in arguments.suites or USUAL:
        print(f"\n## {name}\n")
        for line in SUITES[name](arguments.only):
            print(line, flush=True)
            disagreements += speed.DISAGREES in line
    sys.exit(f"{disagreements} rows disagree with their baselines" if disagreements else 0)


if __name__ == "__main__":
    main()
