"""The curves of powers and splines, from the fit behind the table of effects."""

import numpy as np
from scipy import sparse

from logitflow.core.arrays import Array
from logitflow.data.observations import Observations
from logitflow.explaining.shapes import Shapes, shapes_of, subjects_of
from logitflow.inference.table import Effects
from logitflow.terms.decomposition import effects_of


def effect_curves(found: Effects, rows: Observations) -> Shapes:
    theta, spread = found.theta, found.spread
    bent = [at for at, each in enumerate(found.table.estimates) if not each.has_odds_ratio]
    if theta is None or spread is None or not bent:
        return Shapes(0.0, [], "There are no curves without a table of effects. See effects.csv.")

    def margins(at: Array, basis: sparse.csr_array, means: Array) -> Array:
        return np.asarray(np.linalg.norm(basis @ spread[at] - means @ spread[at], axis=1))

    effects = effects_of(found.encoder)
    # Pairs are ranked by how many standard errors their coefficients lie from 0.
    reaches = np.linalg.norm(spread, axis=1)
    distances = np.divide(np.abs(theta), reaches, out=np.zeros(len(theta)), where=reaches > 0)
    sizes = {each.name: float(distances[each.positions].sum()) for each in effects}
    subjects = {
        columns: readers
        for columns, readers in subjects_of(effects, sizes).items()
        if np.isin(at := np.concatenate([each.positions for each in readers]), bent).any()
        and np.isfinite(spread[at]).all()
    }
    shapes = shapes_of(found.encoder, theta, rows, subjects, margins)
    return Shapes(0.0, shapes, None if shapes else "No curve has an interval. See effects.csv.")
