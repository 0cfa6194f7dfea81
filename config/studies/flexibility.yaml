# After Figure 2.7 of An Introduction to Statistical Learning.
title: Flexibility against interpretability
aims: >
  Rank tuned models on one non-linear problem, with paired intervals, and set what each gains in
  accuracy beside how easily it can be read.
seed: 14
replicates: 60                    # scikit-learn's models are refitted one by one, so they set the cost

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
  # Any estimator with fit and predict can be named by its import path.
  lasso: {method: sklearn.linear_model.Lasso, vary: {alpha: [0.01, 0.1, 0.3, 1]}}
  tree: {method: sklearn.tree.DecisionTreeRegressor, vary: {min_samples_leaf: [1, 3, 6, 12, 24]}}
  bagging: {method: sklearn.ensemble.BaggingRegressor, params: {n_estimators: 20}}
  boosting:
    method: sklearn.ensemble.GradientBoostingRegressor
    params: {n_estimators: 50, learning_rate: 0.25}
    vary: {max_depth: [1, 2, 4]}
  SVM: {method: sklearn.svm.SVR, params: {gamma: 0.03}, vary: {C: [3, 20, 100, 500]}}

cv: {kfold: 5}
figures: [interpretability]       # a kind of figure that is drawn only on request
