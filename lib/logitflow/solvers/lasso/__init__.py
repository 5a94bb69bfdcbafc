"""The lasso and the elastic net. Start with `proximal.py`, `newton.py` and `bfgs.py`."""
