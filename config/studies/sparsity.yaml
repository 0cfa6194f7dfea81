title: Lasso or subsets?
aims: >
  Compare the lasso, the relaxed lasso, forward selection and best subset selection as the signal
  rises out of the noise, after Hastie, Tibshirani and Tibshirani (2020). Choosing a subset costs
  variance, and shrinking costs bias; the relaxed lasso tunes between the two.
seed: 20
replicates: 200

scenario:
  beta: j <= 5
  x: {normal: {ar1: 0.35}}
  n: 100
  p: 10
  snr: [0.05, 0.14, 0.42, 1.22, 3.5, 6]
  test: 200

models:
  lasso: {method: lasso, vary: {penalty: {from: 0.01, to: 6, count: 25, log: true}}}
  relaxed lasso:
    method: lasso
    vary: {penalty: {from: 0.01, to: 6, count: 25, log: true}, relax: [0, 0.5, 1]}
  forward: forward_selection
  best subset: best_subset

cv: {validation: 100}             # each model is tuned on 100 fresh rows
metrics: [relative_test_error, nonzeros, f_score]

default_figures: false
figures:
  - kind: lines
    name: error
    y: relative_test_error
    x: snr
    caption: The lasso beats subsets when the signal is weak and loses when it is strong; the relaxed lasso keeps up with both.
  - kind: lines
    name: nonzeros
    y: nonzeros
    x: snr
    caption: Five predictors matter, and once the signal is clear the lasso keeps the most idle ones.
  - kind: lines
    name: f_score
    y: f_score
    x: snr
    caption: Under a strong signal all but the lasso find nearly the true predictors.
  - {kind: coefficient_paths, scenario: {snr: 1.22}}
  - {kind: chosen, scenario: {snr: 1.22}}
tables:
  - {name: error, metric: relative_test_error, rows: [snr], columns: model}
