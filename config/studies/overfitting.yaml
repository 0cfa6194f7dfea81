# After Figures 2.9-2.12 of An Introduction to Statistical Learning.
title: Overfitting and the bias-variance trade-off
aims: >
  Show that training error falls with flexibility while test error is U-shaped, and that the
  shape of the truth decides where the bottom of the U lies.
seed: 1
replicates: 200

scenario:
  truth:                          # labels for formulas: one scenario, and one panel, for each
    Moderately non-linear: 4.5 - 4.76*(x/100) + 40.6*(x/100)^2 - 34*(x/100)^3
    Nearly linear: 2.75 + 7*(x/100) + 3*(x/100)^2
    Highly non-linear: 27 - 118*(x/100) + 280*(x/100)^2 - 200*(x/100)^3
  x: {uniform: [0, 100]}
  n: 50
  design: fixed                   # the same x in every replicate, so the decomposition is exact
  noise_sd: 1
  test: {from: 0, to: 100}

models:
  line: {method: linear}
  spline: {method: smoothing_spline, vary: {df: {from: 2, to: 40, count: 36, log: true}}}

figures:                          # in place of the default, which shows cross-validation too
  - {kind: fits, curves: [train_mse, test_mse, noise]}
