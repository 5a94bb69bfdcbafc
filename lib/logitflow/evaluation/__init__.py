"""How good a model is, which λ to choose, and whether the results pass their checks."""
