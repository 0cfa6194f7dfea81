# After section 7.10 of The Elements of Statistical Learning.
title: How well does cross-validation choose?
aims: >
  Compare five estimates of test error with the real one, and measure what choosing by each costs
  (regret) and how far the winning score flatters (optimism), under both selection rules.
seed: 13
replicates: 400

scenario:
  truth: {Sine: sin(3*pi*x)}
  n: [67, 250]
  noise_sd: 0.6

models:
  spline: {method: smoothing_spline, vary: {df: {from: 3, to: 30, count: 20, log: true}}}

cv:
  kfold: [5, 10]
  loo: true
  monte_carlo: {holdout: 0.3, splits: 20}
  gcv: true
tune: {selector: kfold10, rule: min}          # what "tuned" means; every selector and rule is scored

default_figures: false
figures: [splits, cross_validation, estimates, selection]
