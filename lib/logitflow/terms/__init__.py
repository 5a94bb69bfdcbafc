"""From raw columns to the columns of a model. Each kind of term has a file."""
