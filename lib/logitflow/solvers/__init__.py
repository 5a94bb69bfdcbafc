"""Minimising the objective, with a proof of the optimum or of why there is none."""
