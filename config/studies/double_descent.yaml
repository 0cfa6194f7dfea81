title: Double descent
aims: >
  Follow minimum-norm least squares through the point where it starts to interpolate, p + 1 = n,
  compare it with the closed form, and show that a tuned ridge penalty removes the peak.
seed: 15
replicates: 200

scenario:
  # Both methods, and x, look the same in every direction, so this truth stands for every linear
  # one whose coefficients have length 2.
  truth: {Linear: 2*x1}
  x: normal
  p: [5, 20, 40, 60, 75, 85, 90, 95, 97, 99, 101, 104, 110, 120, 140, 170, 200, 300]
  n: 100
  noise_sd: 1
  test: 250

models:
  least squares: {method: linear}
  ridge: {method: ridge, vary: {penalty: {from: 0.1, to: 1000, count: 13, log: true}}}

cv: {loo: true}
figures: [closed_form]            # a kind of figure that is drawn only on request
