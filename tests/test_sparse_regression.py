"""Hastie, Tibshirani and Tibshirani's low-dimensional design, against glmnet and leaps."""

import numpy as np
import pandas as pd

import biasvar

STUDY = """
replicates: 500
scenario:
  beta: j <= 5
  x: {normal: {ar1: 0.35}}
  n: 100
  p: 10
  snr: [0.05, 0.25, 1.22, 6]
  test: 512
models:
  lasso: {method: lasso, vary: {penalty: {from: 0.006, to: 6, count: 40, log: true}}}
  relaxed:
    method: lasso
    vary: {penalty: {from: 0.006, to: 6, count: 40, log: true}, relax: [0, 0.25, 0.5, 0.75, 1]}
  forward: forward_selection
  best: best_subset
cv: {validation: 100}
metrics: [relative_test_error, pve, nonzeros, f_score]
"""


def test_one_study_file_gives_all_64_values(reference, tmp_path):
    (tmp_path / "study.yaml").write_text(STUDY)
    ours = biasvar.run(tmp_path / "study.yaml").tuned_metrics
    theirs = pd.DataFrame(reference.values("sparse_regression")["rows"])
    both = theirs.merge(ours, on=["snr", "model", "metric"], suffixes=("_r", ""))
    z = (both.estimate - both.estimate_r) / np.hypot(both.mcse, both.mcse_r)
    assert len(both) == 64
    assert (z.abs() < 4).all(), both[z.abs() >= 4]
    assert (both.mcse < np.maximum(3 * both.mcse_r, 0.002)).all()  # sharp enough to tell
