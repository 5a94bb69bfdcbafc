"""Binary logistic regression: the true optimum, or a plain reason why none exists."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from logitflow.core.prediction import accuracy as accuracy
    from logitflow.core.prediction import predict as predict
    from logitflow.core.prediction import predict_proba as predict_proba
    from logitflow.core.sigmoid import sigmoid as sigmoid
    from logitflow.errors import InputError as InputError
    from logitflow.estimator.classifier import Classifier as Classifier
    from logitflow.models.model import Model as Model
    from logitflow.models.model import load_model as load_model
    from logitflow.runtime import running as running
    from logitflow.solvers.api import certify as certify
    from logitflow.solvers.api import cost_and_gradient as cost_and_gradient
    from logitflow.solvers.api import fit as fit
    from logitflow.solvers.api import fit_path as fit_path
    from logitflow.solvers.result import Certificate as Certificate
    from logitflow.solvers.result import FitResult as FitResult
    from logitflow.terms.polynomial import map_features as map_features

__version__ = "0.1.0"

# Names load on first use, so that a run with nothing to do never imports NumPy.
_HOMES = {
    "cost_and_gradient": "solvers.api",
    "certify": "solvers.api",
    "map_features": "terms.polynomial",
    "accuracy": "core.prediction",
    "predict": "core.prediction",
    "predict_proba": "core.prediction",
    "sigmoid": "core.sigmoid",
    "InputError": "errors",
    "Model": "models.model",
    "load_model": "models.model",
    "running": "runtime",
    "fit": "solvers.api",
    "fit_path": "solvers.api",
    "Certificate": "solvers.result",
    "FitResult": "solvers.result",
}
__all__ = list(_HOMES)
_HOMES["Classifier"] = "estimator.classifier"  # not for `import *`, as it needs scikit-learn


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'logitflow' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"logitflow.{_HOMES[name]}"), name)
    return globals()[name]
