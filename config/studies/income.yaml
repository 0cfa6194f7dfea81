# After Figures 2.3-2.6 of An Introduction to Statistical Learning, with a steeper sigmoid than
# that book's Income2 data have, so that the curve shows.
title: Income from education and seniority
aims: >
  Fit a surface to 30 people with a plane, with the right parametric form, and with thin-plate
  splines from smooth to interpolating, and show what the interpolant pays in variance.
seed: 4
replicates: 500

scenario:
  truth:
    Income: 100 / (1 + exp(17.5 - x1 - 0.015*x2))
  x: {uniform: {education: [10, 22], seniority: [20, 188]}}   # names x1 and x2
  n: 30
  noise_sd: 7
  response: income
  standardize: true               # so that distance does not depend on the predictors' units

models:
  plane: {method: linear}
  sigmoid: {method: sigmoid}
  thin-plate:                     # at df = n it passes through every point
    method: thin_plate
    vary: {df: [3.5, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 26, 30]}
