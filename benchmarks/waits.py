"""What a user waits for, at an earlier commit and in this checkout, timed in turn."""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.__main__ import hardware
from benchmarks.markdown import figure, header, row, times
from benchmarks.scale import Usage, watch

CHECKOUT = Path(__file__).parents[1]
RELEASED = "ff9d6d7"
CORES = 2
TWO_MODELS = """
replicates: 200
scenario: {truth: sin(12*x) / (1 + 2*x), n: 60, noise_sd: NOISE}
models: {polynomial: polynomial, knn: knn}
cv: {kfold: 10}
"""


def run(tree: Path, studies: Path, folder: Path) -> Usage:
    """`biasvar run`, from the source in `tree`, with the libraries that are installed here."""
    command = ["env", f"PYTHONPATH={tree / 'src'}", sys.executable, "-P", "-m", "biasvar"]
    return watch([*command, "run", studies, "--cores", CORES], folder)


def edit_to_report(tree: Path, released: Path, folder: Path) -> Usage:
    study = folder / "study.yaml"
    for noise_sd in ("0.3", "0.4"):
        study.write_text(TWO_MODELS.replace("NOISE", noise_sd))
        usage = run(tree, study, folder)
    return usage


def released_studies(tree: Path, released: Path, folder: Path) -> Usage:
    return run(tree, released / "config/studies", folder)


def own_catalogue(tree: Path, released: Path, folder: Path) -> Usage:
    return run(tree, tree / "config/studies", folder)


WAITS: dict[str, Callable[[Path, Path, Path], Usage]] = {
    "edit to report": edit_to_report,
    "the released studies": released_studies,
    "each commit's own studies": own_catalogue,
}


def from_nothing(wait: Callable[[Path, Path, Path], Usage], tree: Path, released: Path) -> Usage:
    with TemporaryDirectory() as folder:
        return wait(tree, released, Path(folder))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.waits", description=__doc__)
    parser.add_argument("--against", metavar="COMMIT", default=RELEASED)
    parser.add_argument("--only", metavar="NAME", default="", help="rows whose name contains NAME")
    parser.add_argument("--rounds", metavar="N", type=int, default=3, help="default: 3")
    arguments = parser.parse_args()
    print(f"{hardware()}\n")
    print(header("Wait", f"{arguments.against}, s", "Now, s", "Faster", "CPU s then", "CPU s now"))
    with TemporaryDirectory() as folder:
        released, archive = Path(folder, "released"), Path(folder, "released.tar")
        subprocess.run(
            ["git", "archive", "-o", archive, arguments.against], cwd=CHECKOUT, check=True
        )
        shutil.unpack_archive(archive, released)
        for name, wait in WAITS.items():
            if arguments.only in name:
                rounds = [
                    [from_nothing(wait, tree, released) for tree in (released, CHECKOUT)]
                    for _ in range(1 + arguments.rounds)
                ]
                sides = list(zip(*rounds[1:], strict=True))
                then, now = (median(usage.wall for usage in side) for side in sides)
                cpu = (figure(median(usage.cpu for usage in side)) for side in sides)
                print(row(name, figure(then), figure(now), times(then / now), *cpu), flush=True)
    print(
        f"\nMedians of {arguments.rounds} rounds of `biasvar run` on {CORES} cores, after one that"
        " compiles the kernels."
    )


if __name__ == "__main__":
    main()
