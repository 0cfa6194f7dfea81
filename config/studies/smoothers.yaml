title: Four smoothers on one scale of flexibility
aims: >
  Compare local averages and a spline by their effective degrees of freedom, and show that
  1-NN's training error of zero says nothing about its test error.
seed: 3
replicates: 300

scenario:
  truth:
    Wiggly: sin(12*(x + 0.2)) / (x + 0.2)     # from section 5.5.2 of The Elements of Statistical Learning
  n: 100
  noise_sd: 1

models:
  kNN: {method: knn, vary: {k: {from: 1, to: 40}}}
  Gaussian kernel:
    method: kernel
    vary: {bandwidth: {from: 0.002, to: 0.15, count: 24, log: true}}
  fixed radius:
    method: kernel
    params: {kernel: box}
    vary: {bandwidth: {from: 0.004, to: 0.25, count: 24, log: true}}
  spline: {method: smoothing_spline, vary: {df: {from: 3, to: 50, count: 24, log: true}}}

figures:
  - {kind: window, model: [kNN, fixed radius, Gaussian kernel]}
  - {kind: fits, curves: [train_mse, test_mse, noise]}
  - {kind: refits, model: kNN}
