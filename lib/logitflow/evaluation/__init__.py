"""How good a model is, and which λ to choose."""
