title: Pass or fail from one test score
aims: >
  Estimate a probability with a logistic curve and with a line. The line leaves [0, 1] and stays
  biased, even though it sorts the two classes about as well.
seed: 7
replicates: 500

scenario:
  truth:
    Chance of passing: 1 / (1 + exp(-(x - 55) / 9))
  noise: bernoulli                # the truth is P(Y = 1 | x)
  x: {uniform: {score: [0, 100]}}
  n: 100
  response: pass

models:
  logistic: {method: logistic}
  line: {method: linear}

cv: {}
losses: [squared, zero_one]       # the first scores the probabilities, the second the verdicts

default_figures: false
figures: [fitted_models, shares, refits, ranking]
