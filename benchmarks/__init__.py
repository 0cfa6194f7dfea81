"""biasvar beside the code that people would write instead. Run `python -m benchmarks --help`."""

import os

# One thread on every side. Libraries read these as they load, and child processes inherit them.
for library in ("OPENBLAS", "OMP", "MKL"):
    os.environ[f"{library}_NUM_THREADS"] = "1"
