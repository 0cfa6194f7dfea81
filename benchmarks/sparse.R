# One replicate of a lasso or best-subset study. Arguments: the package, then the penalties or sizes.
# Input: the predictors, then y and fold, which is -1 for test points. Output: a row for each value,
# with its errors and its share of the CPU seconds.
arguments <- commandArgs(trailingOnly = TRUE)
package <- arguments[1]
values <- as.numeric(arguments[-1])
suppressPackageStartupMessages(library(package, character.only = TRUE))

data <- read.csv(file("stdin"))
x <- as.matrix(data[setdiff(names(data), c("y", "fold"))])
design <- cbind(1, x)
train <- which(data$fold >= 0)
folds <- split(train, data$fold[train])

threshold <- 1e-7  # glmnet's default

# Each gives a column of coefficients for each value. The packages' own predict() and coef() are
# slower than this.
coefficients <- list(
  glmnet = function(rows) {
    fit <- glmnet(x[rows, ], data$y[rows], lambda = rev(values), standardize = FALSE,
                  thresh = threshold, maxit = 1e7)
    rbind(fit$a0, as.matrix(fit$beta))[, rev(seq_along(values))]
  },
  leaps = function(rows) {
    chosen <- summary(regsubsets(x[rows, ], data$y[rows], nvmax = max(values)))$which
    sapply(values, function(size) {
      kept <- chosen[size, ]
      replace(numeric(length(kept)), kept, .lm.fit(design[rows, kept], data$y[rows])$coefficients)
    })
  }
)[[package]]

squared_errors <- function(rows, at) {
  terms <- coefficients(rows)
  used <- rowSums(terms != 0) > 0
  (data$y[at] - design[at, used, drop = FALSE] %*% terms[used, , drop = FALSE])^2
}

errors <- function() {
  fitted <- squared_errors(train, seq_len(nrow(x)))
  held <- do.call(rbind, lapply(folds, function(rows) squared_errors(setdiff(train, rows), rows)))
  cbind(train = colMeans(fitted[train, ]), test = colMeans(fitted[-train, ]), kfold10 = colMeans(held))
}

invisible(replicate(2, errors()))  # R compiles a function on its second call
cpu <- function() sum(proc.time()[c("user.self", "sys.self")])
start <- cpu()
repeats <- 0
while (cpu() - start < 1) {
  errors()
  repeats <- repeats + 1
}
seconds <- (cpu() - start) / repeats / length(values)
threshold <- 1e-14  # the default stops short of the solution, so it is timed but not compared
write.csv(cbind(errors(), seconds), row.names = FALSE)
