"""When to ask for the proof. It costs a pass over X or more, so not before it is likely to hold."""

import math

from logitflow.core.certificate import UNUSABLE, bound, decrement, slack
from logitflow.core.curvature import Curvature
from logitflow.core.objective import Objective, Point

FLAT = 1e-9  # a step that promises less than this share of one row's weight is on a plateau
SMALL_STEP = 1e-4  # no proof holds while a step promises more than this share of J
RETRIES = 2  # proofs that may fail with one curvature, since another step is cheaper than a new one
WARINESS = 10  # how much looser a curvature is taken to be after it has proved nothing


class Judge:
    """It uses the newest curvature that it has, whether the solver's or its own."""

    def __init__(self) -> None:
        self.curvature: Curvature
        self.has_own = False
        self.looseness = 1.0  # the gap that the curvature proves, over the decrement that it gives
        self.gap = math.inf
        self.plateaus = 0  # times that no step gained anything, and yet there was no proof
        self._failures = 0

    def begin(self, objective: Objective, tolerance: float, lent: Curvature, is_new: bool) -> None:
        """Unless the solver's curvature `is_new`, the run goes on from the last, or its λ."""
        self.objective, self.tolerance = objective, tolerance
        self.plateaus = self._failures = 0
        weights = objective.weights
        lightest = 1.0 if weights is None else weights.min(where=weights > 0, initial=math.inf)
        self._one_row = float(lightest / objective.total)
        if is_new:
            self.lend(lent)
        elif not self.has_own:
            self.curvature, self.looseness = lent, max(self.looseness, slack(lent))
        elif self.curvature.objective.lam != objective.lam:
            self.curvature = self.curvature.with_penalty(objective)

    def lend(self, curvature: Curvature) -> None:
        self.curvature, self.has_own, self.looseness = curvature, False, slack(curvature)

    def is_satisfied(self, point: Point, prove: bool) -> bool:
        promise, allowed = decrement(point, self.curvature), self.tolerance * point.cost
        if not prove:
            return promise <= allowed
        plateau = FLAT * min(point.cost, self._one_row)
        likely = min(allowed, SMALL_STEP * point.cost / self.looseness) / self.looseness
        if promise > max(plateau, likely):
            return False
        proved = self.proves(point, afresh=False)
        if promise > 0 and self.gap < math.inf:
            self.looseness = max(self.gap / promise, 1.0)
        else:
            self.looseness *= WARINESS
        self._failures += 1
        if proved or self._failures <= RETRIES:
            return proved
        proved = self.proves(point, afresh=True)
        self.looseness, self._failures = slack(self.curvature), 0
        self.plateaus += self.gap == math.inf and decrement(point, self.curvature) <= plateau
        return proved

    def proves(self, point: Point, afresh: bool) -> bool:
        allowed, known = self.tolerance * point.cost, self.curvature
        self.gap, self.curvature = bound(self.objective, point, allowed, None if afresh else known)
        self.has_own |= self.curvature is not known
        return self.gap <= allowed

    def estimate(self, point: Point) -> float:
        """Of the gap, where none is proved."""
        usable = self.curvature.condition <= UNUSABLE
        return decrement(point, self.curvature) / 2 if usable else math.inf
