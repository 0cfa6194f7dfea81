# One replicate of a tree method by an R package. Arguments: the package, its number of trees, and
# the values of its parameter. Input: the predictors, y, and fold, which is -1 for test points.
# Output: CPU seconds, and the cross-validation MSE at the last value.
arguments <- commandArgs(trailingOnly = TRUE)
package <- arguments[1]
trees <- as.integer(arguments[2])
values <- as.integer(arguments[-(1:2)])
suppressMessages(library(package, character.only = TRUE))

data <- read.csv(file("stdin"))
train <- data$fold >= 0
folds <- split(which(train), data$fold[train])
table <- data[names(data) != "fold"]
predictors <- table[names(table) != "y"]
x <- as.matrix(predictors)

# Each is spared all that biasvar does not do either: surrogates, its own CV, out-of-bag error.
predictions <- switch(package,
  rpart = function(rows, at, depth) {
    control <- rpart.control(minsplit = 2, minbucket = 1, cp = 0, maxdepth = depth, xval = 0,
                             maxcompete = 0, maxsurrogate = 0)
    predict(rpart(y ~ ., table[rows, ], control = control, y = FALSE), table[at, ])
  },
  ranger = function(rows, at, features) {
    fit <- ranger(x = x[rows, ], y = data$y[rows], num.trees = trees, mtry = features,
                  min.node.size = 1, oob.error = FALSE, num.threads = 1, verbose = FALSE)
    predict(fit, x[at, ], num.threads = 1, verbose = FALSE)$predictions
  },
  gbm = function(rows, at, depth) {
    fit <- gbm.fit(predictors[rows, ], data$y[rows], distribution = "gaussian", n.trees = trees,
                   interaction.depth = depth, n.minobsinnode = 1, shrinkage = 0.1,
                   bag.fraction = 1, keep.data = FALSE, verbose = FALSE)
    predict(fit, predictors[at, ], n.trees = trees)
  }
)

cv_error <- function(value) {
  predictions(which(train), seq_along(train), value)
  errors <- lapply(folds, function(held) {
    data$y[held] - predictions(setdiff(which(train), held), held, value)
  })
  mean(unlist(errors)^2)
}

few <- head(which(train), 50)
invisible(replicate(2, predictions(few, few, values[1])))  # R compiles a function on its second call
cpu <- function() sum(proc.time()[c("user.self", "sys.self")])
start <- cpu()
repeats <- 0
while (cpu() - start < 1) {
  errors <- sapply(values, cv_error)
  repeats <- repeats + 1
}
cat((cpu() - start) / repeats, tail(errors, 1), "\n")
