title: Double descent
aims: >
  Follow minimum-norm least squares through the point where it starts to interpolate, p + 1 = n,
  compare it with the closed form, and show that a tuned ridge penalty removes the peak.
seed: 15
replicates: 200

scenario:
  # The truth stays, and the model takes in more of its predictors: the error falls twice.
  - truth: {Predictors are added to one truth: decaying_slopes}
    x: normal
    p: 200
    n: 40
    noise_sd: 0.3
    test: 250
    models: [first predictors]
  # Every added predictor is idle. Both methods, and x, look the same in every direction, so this
  # truth stands for every linear one whose coefficients have length 2.
  - truth: {Every model holds the truth: 2*x1}
    x: normal
    p: [5, 20, 40, 60, 75, 85, 90, 95, 97, 99, 101, 104, 110, 120, 140, 170, 200, 300]
    n: 100
    noise_sd: 1
    test: 250
    models: [least squares, ridge]

models:
  least squares: {method: linear}
  ridge: {method: ridge, vary: {penalty: {from: 0.1, to: 1000, count: 13, log: true}}}
  first predictors:
    method: linear
    vary: {predictors: [1, 2, 4, 7, 11, 16, 22, 28, 33, 36, 39, 42, 46, 52, 62, 80, 110, 150, 200]}

cv: {loo: true}

default_figures: false
figures:
  - closed_form
  - {kind: trend_decomposition, model: [least squares, ridge]}
