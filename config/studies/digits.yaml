title: Handwritten digits
aims: >
  Tune two classifiers on real data by cross-validation, compare them on the same folds, and see
  which digits they confuse.
seed: 8
replicates: 4                     # with your own data, these are reshuffles of the folds

data:
  load: digits.py:load            # or `file: table.csv`
  target: digit
  task: classification            # a numeric target would otherwise be a regression
  standardize: false              # all pixels are in the same units

models:
  kNN: {method: knn, vary: {k: [1, 3, 5, 7, 11, 15, 25, 51]}}
  logistic: {method: logistic, vary: {penalty: [1, 10, 100, 1000, 10000]}}

cv: {kfold: 5}
figures: [images]                 # a kind of figure that is drawn only on request
