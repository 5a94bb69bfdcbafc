"""`Classifier`. Only this package imports scikit-learn."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError("Classifier needs scikit-learn 1.6 or later: pip install scikit-learn")
