# The peers of effects.py. Arguments: a CSV with the label y, ml or firth, and a file for the
# bounds. It prints the seconds of the fastest of three runs, without reading or start-up.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
bounds <- if (arguments[2] == "firth") {
  library(logistf)
  function() confint(logistf(y ~ ., table))
} else {
  function() suppressMessages(confint(glm(y ~ ., binomial, table)))
}
seconds <- Inf
for (run in 1:3) seconds <- min(seconds, system.time(found <- bounds())[["elapsed"]])
write.table(found, arguments[3], row.names = FALSE, col.names = FALSE)
cat(seconds)
