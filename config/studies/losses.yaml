title: The loss decides what to predict
aims: >
  Show that the mean minimises squared loss, the median absolute loss and the likeliest class 0-1
  loss, and that under skewed noise each kind of kNN wins by its own loss.
seed: 9
replicates: 200

illustration: loss_minimisers     # an illustration may stand beside a simulation
shape: 1.5                        # of a gamma response: the smaller, the more skewed
probabilities: [0.2, 0.45, 0.1, 0.25]

scenario:
  truth:
    Sine with skewed noise: sin(2*pi*x)
  n: 300
  noise: exponential              # centred, so its median lies below its mean
  noise_sd: 0.5 + 1.5*x           # a formula makes the noise unequal

models:
  kNN mean:
    method: knn
    vary: {k: [3, 5, 7, 11, 15, 21, 29, 39, 51, 67, 87, 111, 141, 181]}
  kNN median:
    method: knn
    params: {average: median}
    vary: {k: [3, 5, 7, 11, 15, 21, 29, 39, 51, 67, 87, 111, 141, 181]}

losses: [squared, absolute]
cv: {kfold: 5}

default_figures: false
figures:
  - minimisers
  - {kind: fitted_models, name: fits, complexities: [51], ylim: [-3, 3]}
  - losses
  - ranking
