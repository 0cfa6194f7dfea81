title: What more data can and cannot mend
aims: >
  Show that kNN approaches the truth as its best k grows and k/n shrinks, while a line approaches
  the best line, E[XXᵀ]⁻¹E[XY], and keeps that line's bias.
seed: 10
replicates: 100

scenario:
  truth: {Sine: sin(2*pi*x)}      # the best line is 3/π − 6x/π, with bias² 1/2 − 3/π²
  n: [25, 60, 150, 400, 1000, 3000, 10000]
  noise_sd: 0.3

models:
  kNN:                            # a k that some n cannot support is left out there, with a note
    method: knn
    vary: {k: [1, 2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200, 300, 500, 800]}
  line: {method: linear}

cv: {kfold: 5}

default_figures: false
figures: [fits, trends, trend_decomposition, decomposition, best_complexity, convergence]
