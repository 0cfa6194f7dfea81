title: Parametric models under a cubic truth
aims: >
  Show that a model of the wrong form keeps its bias, that a polynomial loses all bias from
  degree 3 on, and that every further term only adds variance.
seed: 2
replicates: 200

scenario:
  truth: {Cubic: 1 + 10*x - 27*x^2 + 20*x^3}
  n: 80
  noise_sd: 0.4
  design: [fixed, random]         # a list makes an axis; a random design adds the variance of x

models:
  line: {method: linear}
  quadratic: {method: polynomial, params: {degree: 2}}      # params fixes a value
  polynomial: {method: polynomial, vary: {degree: {from: 1, to: 8}}}
  one cut: {method: step, params: {cuts: [0.5]}}
  steps: {method: step, vary: {bins: [2, 3, 4, 6, 8, 12, 16, 24]}}
  neural net: {method: neural_net, vary: {width: [1, 2, 4, 8, 16, 32]}}

cv: {kfold: 5}

default_figures: false
figures:
  - {kind: fitted_models, model: [line, quadratic], scenario: {design: random}}
  - {kind: fits, scenario: {design: random}, curves: [train_mse, test_mse, noise]}
  - decomposition
  - {kind: shares, scenario: {design: random}}
  - {kind: refits, model: [line, quadratic, one cut], scenario: {design: fixed}}
  - {kind: refits, model: polynomial, scenario: {design: random}}
  - ranking
