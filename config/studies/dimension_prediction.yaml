# After Figures 2.7 and 2.8 of The Elements of Statistical Learning, and Figure 3.20 of
# An Introduction to Statistical Learning.
title: The curse of dimensionality, in prediction
aims: >
  Show that as predictors are added 1-NN fails through bias or through variance, depending on the
  truth, and find how many idle predictors it takes for kNN to lose to least squares.
seed: 12
replicates: 400

scenario:                         # a list of scenarios, each with the models that run on it
  - truth:
      Peak at the origin: exp(-8*r2)          # r2 is the squared length of x
      Cubic in one predictor: (x1 + 1)^3 / 2
    x: {uniform: [-1, 1]}
    p: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    n: 1000
    noise_sd: 0
    test: origin
    models: [1-NN]
  - truth:
      Sine with idle predictors: sin(pi*x1)
    x: {uniform: [-1, 1]}
    p: [1, 2, 3, 4, 6, 8, 10, 15, 20]
    n: 100
    noise_sd: 0.3
    models: [kNN, least squares]

models:
  1-NN: {method: knn, params: {k: 1}}
  kNN: {method: knn, vary: {k: [1, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40, 60]}}
  least squares: {method: linear}

cv: {kfold: 5}

default_figures: false
figures:
  - {kind: trends, model: [kNN, least squares]}
  - trend_decomposition
