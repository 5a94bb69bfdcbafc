"""The log odds as a sum of effects: one for each raw column, and for each set that interacts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitflow.core.arrays import Array
from logitflow.terms.base import Inputs, Term
from logitflow.terms.encoder import Encoder


@dataclass(frozen=True)
class Effect:
    """All of a model that depends on just these raw columns."""

    columns: tuple[str, ...]
    pieces: Sequence[tuple[Term, Array]]  # each with its positions in θ

    @property
    def name(self) -> str:
        return " × ".join(self.columns)

    @property
    def positions(self) -> Array:
        return np.concatenate([positions for _, positions in self.pieces])

    def log_odds(self, theta: Array, inputs: Inputs) -> Array:
        total = np.zeros(len(inputs))
        with np.errstate(invalid="ignore", over="ignore"):
            for term, positions in self.pieces:
                total += term.log_odds(theta[positions], inputs)
        return total


def effects_of(encoder: Encoder) -> list[Effect]:
    """Single columns first, in the encoder's order."""
    names = encoder.numeric + encoder.categorical
    place = {name: at for at, name in enumerate(names)}
    pieces = defaultdict(list)
    for term, span in encoder.placed:
        for piece, positions in term.pieces():
            places = tuple(sorted({place[name] for name in piece.numeric + piece.categorical}))
            pieces[places].append((piece, span.start + np.asarray(positions, int)))
    return [
        Effect(tuple(names[at] for at in places), pieces[places])
        for places in sorted(pieces, key=lambda places: (len(places), places))
    ]
