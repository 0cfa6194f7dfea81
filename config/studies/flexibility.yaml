# After Figure 2.7 of An Introduction to Statistical Learning.
title: Flexibility against interpretability
aims: >
  Rank tuned models on one non-linear problem, with paired intervals, and set what each gains in
  accuracy beside how easily it can be read.
seed: 14
replicates: 40                    # the SVM is refitted one by one, so it sets the cost

scenario:
  truth: {"Friedman #1": friedman1}           # five predictors matter, and five are idle
  p: 10
  n: 200
  noise_sd: 1
  standardize: true

models:
  least squares: {method: linear}
  quadratic: {method: polynomial, params: {degree: 2}}
  ridge: {method: ridge, vary: {penalty: [0.1, 1, 3, 10, 30, 100]}}
  kNN: {method: knn, vary: {k: [1, 2, 3, 5, 8, 12, 20, 40]}}
  lasso: {method: lasso, vary: {penalty: [0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1]}}
  tree: {method: tree, vary: {leaves: [2, 4, 6, 8, 12, 16, 24, 32, 48, 64]}}
  bagging: {method: forest, params: {features: p, trees: 100}}
  boosting:
    method: boosting
    params: {depth: 2, subsample: 0.5}
    vary: {trees: [25, 50, 100, 200, 400, 800]}
  # Any estimator with fit and predict can be named by its import path.
  SVM: {method: sklearn.svm.SVR, params: {gamma: 0.03}, vary: {C: [10, 30, 100, 300]}}

cv: {kfold: 5}
metrics: [df_covariance]          # one scale of flexibility for every method
default_figures: false
figures: [interpretability, ranking, shares]
