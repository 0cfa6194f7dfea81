# After Figures 2.1-2.5 of The Elements of Statistical Learning.
title: Decision boundaries for two mixed classes
aims: >
  Compare straight boundaries with those of nearest neighbours, from smooth to one cell per point,
  and all of them with the Bayes classifier.
seed: 6                           # also places the centres
replicates: 200

scenario:
  mixture: {classes: 2, centres: 10}          # ten Gaussians of variance 1/5 in each class
  n: 200
  test: 10000

models:
  linear regression: {method: linear}         # on 0 and 1, cut at 0.5
  logistic: {method: logistic}
  15-NN: {method: knn, params: {k: 15}}
  kNN: {method: knn, vary: {k: [1, 3, 5, 7, 9, 11, 15, 21, 31, 45, 69, 101, 151]}}
