# The coefficients and the noise are rounded from least squares on the Advertising data of
# An Introduction to Statistical Learning.
title: Which advertising sells?
aims: >
  Turn from prediction to inference: check that least-squares coefficients are unbiased, that their
  standard errors are right, and that 95% intervals cover, also for a predictor with no effect.
seed: 1
replicates: 5000                  # gives a coverage of 95% a standard error of 0.3 points

scenario:
  truth:
    Sales: 2.94 + 0.046*x1 + 0.189*x2         # newspaper, x3, has no effect
  x: {uniform: {TV: [0, 300], radio: [0, 50], newspaper: [0, 115]}}
  n: 200
  noise_sd: 1.7
  response: sales

models:
  least squares: {method: linear}

cv: {}                            # nothing to tune
figures:
  - kind: effects                 # a kind of figure that is drawn only on request
    title: TV and radio sell, and newspaper does not
    labels: {TV: TV budget, radio: radio budget, newspaper: newspaper budget}
