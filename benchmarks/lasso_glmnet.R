# glmnet as an entrant of the lasso benchmark. lasso_entrants.py describes the exchange.
if (!suppressWarnings(suppressMessages(require(glmnet)))) quit(status = 3)
glmnet.control(fdev = 0, devmax = 1) # or it would end the path early

requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  glmnet.control(thresh = as.numeric(sub(" .*", "", line)))
  inside <- function(name) file.path(sub("^[^ ]* ", "", line), name)
  numbers <- function(name, kind = "double") readBin(inside(name), kind, file.size(inside(name)) / 4)
  y <- numbers("y")
  lams <- numbers("lams")
  X <- if (file.exists(inside("rows"))) {
    ends <- numbers("ends", "integer")
    sparseMatrix(
      i = numbers("rows", "integer"), p = ends, x = numbers("values"),
      dims = c(length(y), length(ends) - 1), index1 = FALSE
    )
  } else {
    matrix(numbers("values"), length(y))
  }
  start <- Sys.time()
  path <- glmnet(X, y, "binomial", lambda = lams / length(y), standardize = FALSE)
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  writeBin(as.vector(as.matrix(coef(path))), inside("thetas"))
  cat(seconds, "\n")
  flush(stdout())
}
