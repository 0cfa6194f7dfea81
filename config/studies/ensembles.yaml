# After chapter 15 of The Elements of Statistical Learning.
title: Bagging, random forests and boosting
aims: >
  Show that bagging removes most of a tree's variance and leaves its bias, that trying fewer
  predictors at each split adds bias and removes variance, which pays when the noise is loud, and
  that boosting lowers bias until it overfits.
seed: 15
replicates: 60

scenario:
  truth: {"Friedman #1": friedman1}           # five predictors matter, and five are idle
  p: 10
  n: 100
  noise_sd: [1, 10]                           # the truth's own standard deviation is 4.9
  test: 300

models:
  tree: {method: tree, vary: {depth: [0, 1, 2, 3, 4, 5, 6, 8, 10, 14]}}
  bagging:
    method: forest
    params: {features: p}
    vary: {trees: [1, 2, 3, 5, 10, 20, 50, 100]}
  random forest:
    method: forest
    params: {trees: 100}
    vary: {features: [1, 2, 3, 5, 7, 10]}
  boosting:
    method: boosting
    params: {depth: 2}
    vary: {trees: {from: 1, to: 500, count: 20, log: true}}

cv: {validation: 200}             # each model is tuned on that many fresh rows
metrics: [variance_sources]

default_figures: false
figures:
  - kind: shares
    name: bagging
    title: Bagging removes most of a tree's variance, and none of its bias
    caption: Averaging many trees cancels most of what each gets wrong by chance, but not what all get wrong.
    model: [tree, bagging]
    scenario: {noise_sd: 1}
    complexities: [14, 100]       # a tree of full depth, and the mean of 100
  - kind: lines
    name: seed
    title: More trees remove only the seed's variance
    caption: Adding trees averages out the resampling, and leaves the variance that comes from the data.
    model: bagging
    scenario: {noise_sd: 10}
    y: [variance_seed, variance_noise, variance_x]
    x: trees
    xlim: [0.8, 125]              # more trees to the right, although they are less flexible
    ylabel: Variance
    hue: metric
  - kind: lines
    name: features
    title: Fewer features pay only when the noise is loud
    caption: Trying fewer features at a split adds bias and removes variance, and loud noise makes that worth it.
    model: random forest
    y: [bias2, variance, test_mse]
    x: features
    row: noise_sd
    col: metric
  - kind: decomposition
    name: boosting
    title: Boosting lowers bias until it overfits
    model: boosting
  - {kind: variance_sources, scenario: {noise_sd: 1}}
  - ranking
