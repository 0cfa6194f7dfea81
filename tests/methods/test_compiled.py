import math
import os
import subprocess
import sys

import numpy as np
import pytest

from biasvar.methods.basis.radial import half_log
from biasvar.methods.compiled import decay

KERNEL = """
from biasvar.methods.compiled import compiled

@compiled
def double(x):
    return 2 * x

print(double(21))
"""


def test_a_kernel_runs_where_nothing_can_be_cached(tmp_path):
    """Files stand where the cache's folders would go, which stops even root."""
    (tmp_path / "kernel.py").write_text(KERNEL)
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))
    command = [sys.executable, tmp_path / "kernel.py"]
    done = subprocess.run(command, env=os.environ | homes, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("42\n", "")


def test_the_vectorised_exponential_and_logarithm_keep_their_digits():
    for u in np.r_[0, np.geomspace(1e-18, 299, 500)]:
        assert decay(u) == pytest.approx(math.exp(-u), rel=1e-15 * (1 + u), abs=0)
    for u in np.r_[1, np.geomspace(1e-300, 1e300, 500), np.linspace(0.5, 2, 500)]:
        assert half_log(u) == pytest.approx(math.log(u) / 2, rel=1e-15, abs=0)
    assert np.isnan(decay(np.nan))
