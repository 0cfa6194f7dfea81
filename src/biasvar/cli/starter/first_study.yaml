# yaml-language-server: $schema=study.schema.json
#
#   biasvar check first_study.yaml     what it would take
#   biasvar run first_study.yaml       then open results/report.html
#
# Edit it and run it again: only what is new gets computed.

title: Does my estimator beat kNN?
seed: 1
replicates: 100 # training sets; four times as many halve the error bars

scenario: # how the data arise; a list of values, such as n: [50, 200], runs each
  truth: sin(2*pi*x) # a formula in x, or in x1, x2, …
  x: {uniform: [0, 1]}
  n: 60
  noise_sd: 0.4

models: # each is fitted at every value of what it varies, on the same training sets
  knn: {method: knn, vary: {k: {from: 1, to: 25}}}
  mine: {method: "my_estimator.py:BumpRegression", vary: {bumps: [2, 3, 4, 6, 8, 12]}}
  # line: {method: linear}
  # tree: {method: sklearn.tree.DecisionTreeRegressor, vary: {max_depth: [1, 2, 4, 8]}}

cv: {kfold: 5} # tunes each model, for the comparison
