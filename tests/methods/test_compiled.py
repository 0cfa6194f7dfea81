import os
import subprocess
import sys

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
