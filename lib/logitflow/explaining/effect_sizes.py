"""How large each of a model's effects is. For the learned map this stands in for coefficients."""

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.sampling import evenly_drawn
from logitflow.data.observations import Observations
from logitflow.models.contributions import Explainer
from logitflow.models.model import Model
from logitflow.terms.decomposition import Effect

MOST_SAMPLED = 20_000  # rows


def effect_sizes(model: Model, rows: Observations) -> dict[str, float]:
    """Each effect's standard deviation in log odds, over the training rows or a sample of them."""
    explainer, weights = Explainer(model.saved), rows.row_weights()
    at: slice | Array = slice(None)
    if len(rows) > MOST_SAMPLED:
        at, weights = evenly_drawn(weights, MOST_SAMPLED), np.ones(MOST_SAMPLED)
    inputs = model.encoder.inputs(rows.columns[at])

    def size(effect: Effect, average: float) -> float:
        squares = np.square(effect.log_odds(model.theta, inputs) - average)
        return float(np.sqrt(np.average(squares, weights=weights)))

    pairs = zip(explainer.effects, explainer.averages, strict=True)
    return {effect.name: size(effect, average) for effect, average in pairs}
