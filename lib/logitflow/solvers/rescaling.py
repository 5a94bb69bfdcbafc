"""Bring a Hessian that was formed elsewhere to the present point, without a pass over X.

As θ moves, the weights h (1 - h) change with each row's score Xθ alone. So in the plane of θ and
the intercept, the scores give the new Hessian exactly. Across that plane, a row's values say little
about its score, and the Hessian only changes with the mean weight. (For normally distributed
columns that is exact, by Stein's lemma.)
"""

from typing import NamedTuple

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.curvature import Curvature
from logitflow.core.objective import Objective, Point, Rows


class Rescaling(NamedTuple):
    loss: float  # where it was made
    scale: float  # new over old, across the plane
    plane: Array  # two directions in θ, as rows
    change: Array  # to the inverse in that plane

    @classmethod
    def at(cls, objective: Objective, point: Point, old: Curvature) -> "Rescaling | None":
        scores = point.margins / objective.signs
        if objective.offset is not None:
            scores -= objective.offset
        penalty = objective.penalty(point.theta).dot(point.theta)

        def in_plane(rows: Rows) -> tuple[float, Array]:
            """The sum of the weights, and the inverse of the 2 x 2 Hessian."""
            weights, z = np.square(objective.roots(rows)), scores[rows.at(slice(None))]
            total, cross, square = weights.sum(), weights.dot(z), (weights * z).dot(z) + penalty
            return total, np.array([[square, -cross], [-cross, total]]) / (
                total * square - cross**2
            )

        with np.errstate(all="ignore"):
            (now, inverse), (then, old_inverse) = map(
                in_plane, (objective.hessian_rows(point.margins), old.rows)
            )
            # The penalty's share of the Hessian stays as it was.
            share = 1.0 if not objective.lam else np.mean(1 / (1 + objective.lam / old.diagonal))
            scale = 1 + share * (now / then - 1)
            change = inverse - old_inverse / scale
        if not (scale > 0 and np.isfinite(change).all()):
            return None
        plane = np.zeros((2, len(point.theta)))
        plane[0, 0], plane[1] = 1.0, point.theta
        return cls(point.loss, scale, plane, change)

    def corrected(self, product: Array, vector: Array) -> Array:
        """H⁻¹v, from the `product` that the old Hessian gives."""
        return product / self.scale + self.change.dot(self.plane.dot(vector)).dot(self.plane)
