"""Why a row has its score: how far each effect moves it from the average training row's."""

from collections.abc import Sequence

import numpy as np

from logitflow.core.arrays import BLOCK_CELLS, Array
from logitflow.data.columns import Columns
from logitflow.models.saved import SavedModel
from logitflow.runtime import parallel_map, slices
from logitflow.terms.base import Inputs
from logitflow.terms.decomposition import Effect, effects_of

LARGEST = 3  # contributions that are named for each row


class Explainer:
    def __init__(self, saved: SavedModel) -> None:
        self._encoder, self._theta = saved.encoder, np.array(saved.theta)
        self.effects = effects_of(saved.encoder)
        # A model that did not keep its means is measured from where each term is 0.
        products = self._theta * (0.0 if saved.means is None else np.array(saved.means))
        self.averages = np.array([products[each.positions].sum() for each in self.effects])
        self.baseline = float(self._theta[0] + self.averages.sum())
        # In a formula's `a:b:c`, a column may have no effect of its own.
        alone = {(name,) for each in self.effects if len(each.columns) > 2 for name in each.columns}
        self._named = [each for each in self.effects if len(each.columns) <= 2]
        self._named += [Effect(key, []) for key in sorted(alone - {e.columns for e in self._named})]
        self._places = {each.columns: at for at, each in enumerate(self._named)}

    def contributions(self, inputs: Inputs) -> Array:
        """rows x the columns and pairs. Effects of more columns can be many and small, and would
        hide in the rest, so each is shared equally among its columns."""
        table = np.zeros((len(inputs), len(self._named)), order="F")
        for effect, average in zip(self.effects, self.averages, strict=True):
            owners = [effect.columns]
            if effect.columns not in self._places:
                owners = [(name,) for name in effect.columns]
            share = (effect.log_odds(self._theta, inputs) - average) / len(owners)
            for owner in owners:
                table[:, self._places[owner]] += share
        return table

    def in_parts(self, columns: Columns) -> Sequence[slice]:
        """Ranges of rows whose contributions fit in a few tens of MB."""
        return slices(len(columns), 8 * BLOCK_CELLS // (len(self._named) + 8))

    def table(
        self, columns: Columns, log_odds: Array, offset: Array | None = None
    ) -> dict[str, Array]:
        """The columns of `--explain`: baseline + offset + contributions + rest = log_odds."""
        inputs, count = self._encoder.inputs(columns), min(LARGEST, len(self._named))
        which, amounts = np.empty((count, len(columns)), int), np.empty((count, len(columns)))

        def fill(rows: slice) -> None:
            table = self.contributions(inputs[rows])
            sizes, each = np.abs(table), np.arange(len(table))
            for rank in range(count):
                which[rank, rows] = largest = sizes.argmax(axis=1)
                amounts[rank, rows] = table[each, largest]
                sizes[each, largest] = -1.0

        parallel_map(fill, self.in_parts(columns))
        unscored = ~np.isfinite(log_odds)
        which[:, unscored], amounts[:, unscored] = -1, np.nan
        names = np.array([*(effect.name for effect in self._named), None], object)
        baseline = np.where(unscored, np.nan, self.baseline)
        found = {"log_odds": log_odds, "baseline": baseline}
        if offset is not None:
            found["offset"], baseline = offset, baseline + offset
        for rank in range(count):
            found[f"term_{rank + 1}"] = names[which[rank]]
            found[f"contribution_{rank + 1}"] = amounts[rank]
        rest = log_odds - baseline - amounts.sum(axis=0)
        if count == len(self._named):  # nothing is left but rounding
            rest[~unscored] = 0.0
        return found | {"rest": rest}
