# One replicate of the spline study. Arguments: the penalties. Input: columns x, y and fold, which
# is -1 for test points. Output: a row for each penalty, with its errors and its CPU seconds.
data <- read.csv(file("stdin"))
train <- data$fold >= 0
folds <- split(which(train), data$fold[train])

squared_errors <- function(rows, at, penalty) {
  x <- data$x[rows]
  # R's lambda belongs to x scaled to [0, 1]. `cv = NA` spares it the leverages.
  fit <- smooth.spline(x, data$y[rows], lambda = penalty / diff(range(x))^3,
                       all.knots = TRUE, cv = NA, keep.data = FALSE)
  (data$y[at] - predict(fit, data$x[at])$y)^2
}

errors <- function(penalty) {
  fitted <- squared_errors(train, seq_along(train), penalty)
  held <- lapply(folds, function(rows) squared_errors(replace(train, rows, FALSE), rows, penalty))
  c(train = mean(fitted[train]), test = mean(fitted[!train]), kfold10 = mean(unlist(held)))
}

penalties <- as.numeric(commandArgs(trailingOnly = TRUE))
invisible(replicate(2, errors(penalties[1])))  # R compiles a function on its second call
cpu <- function() sum(proc.time()[c("user.self", "sys.self")])
start <- cpu()
repeats <- 0
while (cpu() - start < 1) {
  table <- t(sapply(penalties, errors))
  repeats <- repeats + 1
}
seconds <- (cpu() - start) / repeats / length(penalties)
write.csv(cbind(table, seconds), row.names = FALSE)
