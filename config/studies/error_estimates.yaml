# After chapter 7 of The Elements of Statistical Learning.
title: Seven estimates of one error
aims: >
  Set cross-validation, three bootstraps, Cp and BIC against the true error, and against each other
  as ways to choose a complexity. An estimate can be far off and still choose well.
seed: 17
replicates: 200

scenario:
  beta: {Five of twenty predictors matter: (j <= 5) / j}
  x: normal
  p: 20
  n: 80
  noise_sd: 1
  test: 500

models:
  least squares: {method: linear, vary: {predictors: {from: 1, to: 20}}}
  kNN: {method: knn, vary: {k: [1, 2, 3, 5, 8, 12, 20, 30]}}

cv:
  kfold: 10
  loo: true
  bootstrap: 50                   # gives the selectors bootstrap, boot632 and boot632plus
  cp: true
  bic: true

default_figures: false
figures: [estimates, selection, splits]
