"""Likelihood-ratio tests and profile intervals: refits with some coefficients held fixed.

A table needs hundreds of refits, all near one optimum θ̂. They work in the coordinates φ of
θ = θ̂ + Aφ, where the Hessian at θ̂ is the identity, so most need no Hessian of their own. Each is a
generator that yields the φ it wants to try, and `Profiler.run` evaluates all of those together.
"""

import math
from collections.abc import Callable, Generator, Iterable, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from logitflow.core.arrays import Array
from logitflow.inference.likelihood import Firth, Likelihood
from logitflow.inference.maximum import NoOptimumError, inverse_root
from logitflow.inference.wald import Z95
from logitflow.runtime import tick

BATCH = 64
MOST_STEPS = 300
ROUNDING = 1e-14  # of the loss, as a share of it
NOISE = 1e-4  # a gain this small that no step can realise is lost in rounding
CLOSE = 1.5e-3  # of the way to a bound; a last step so short leaves about its square
SURE_OF_BOUND = 1e-7  # the gain in log-likelihood that a refit for a bound may leave


class Refit(NamedTuple):
    phi: Array
    rise: float  # of the loss above that at θ̂; NaN where the search failed
    gradient: Array


class Question(NamedTuple):
    positions: tuple[int, ...]
    side: int = 0  # -1 or +1 for an end of one coefficient's interval; 0 for the test of them all


Search = Generator[Array, tuple[float, Array], Refit]


def _quasi_newton(solve: Callable[[Array], Array], pairs: list[Array], gradient: Array) -> Array:
    """H⁻¹g, with `solve` corrected by past steps and changes (Nocedal and Wright, 7.4)."""
    shares = []
    for step, change in reversed(pairs):
        shares.append(step @ gradient)
        gradient = gradient - shares[-1] * change
    result = solve(gradient)
    for (step, change), share in zip(pairs, reversed(shares), strict=True):
        result = result + (share - change @ result) * step
    return result


class Profiler:
    def __init__(
        self, likelihood: Likelihood, theta: Array, root: Array, tolerance: float = 1e-11
    ) -> None:
        """A refit ends once it can gain less than `tolerance` times its rise."""
        self.likelihood, self.theta, self.root, self.tolerance = likelihood, theta, root, tolerance
        self.errors = np.linalg.norm(root, axis=1)
        self._lowest, at_zero = likelihood.evaluate(np.column_stack([theta, 0 * theta]))[0]
        self._rise_at_zero = at_zero - self._lowest
        self.best = Refit(0 * theta, 0.0, 0 * theta)  # of all the points tried
        self.patience = max(5, len(theta) // 4)  # steps that cost about as much as a Hessian

    def answer(self, starts: Mapping[Question, Array | None]) -> dict[Question, Refit]:
        searches = (
            self.bound(positions[0], side, start) if side else self.test(np.array(positions), start)
            for (positions, side), start in starts.items()
        )
        return dict(zip(starts, self.run(searches), strict=True))

    def run(self, searches: Iterable[Search]) -> list[Refit]:
        waiting = enumerate(searches)
        active: dict[int, tuple[Search, Array]] = {}
        found: dict[int, Refit] = {}
        while True:
            for at, search in islice(waiting, BATCH - len(active)):
                active[at] = search, next(search)
            if not active:
                return [found[at] for at in range(len(found))]
            tick()
            phis = np.array([phi for _, phi in active.values()])
            values, gradients = self.likelihood.evaluate(self.theta[:, None] + self.root @ phis.T)
            answers = zip((values - self._lowest).tolist(), gradients.T @ self.root, strict=True)
            for (at, (search, phi)), answer in zip(list(active.items()), answers, strict=True):
                if answer[0] < self.best.rise:
                    self.best = Refit(phi, *answer)
                try:
                    active[at] = search, search.send(answer)
                except StopIteration as end:
                    found[at] = end.value
                    del active[at]

    def test(self, positions: Array, start: Array | None = None) -> Search:
        """The best fit with these coefficients at 0. Twice its rise is the test's χ²."""
        held, triangle = np.linalg.qr(self.root[positions].T)
        if start is None:
            start = held @ np.linalg.solve(triangle.T, -self.theta[positions])
        first = Refit(start, *(yield start))
        if not first.rise <= self._rise_at_zero:  # the Hessian at θ̂ is no guide so far away
            start = np.linalg.solve(self.root, -self.theta)
            first = Refit(start, *(yield start))
        return (yield from self.descend(first, held, self.tolerance))

    def bound(self, position: int, side: int, start: Array | None = None) -> Search:
        """The best fit at the lower (-1) or upper (+1) end of a coefficient's 95% interval.

        It is Newton's method on the square root of twice the rise, which is nearly a straight line
        in the coefficient.
        """
        axis = side * self.root[position] / self.errors[position]
        phi = Z95 * axis if start is None else start
        inside, outside, tolerance = 0 * phi, math.inf, max(self.tolerance, SURE_OF_BOUND)
        for _ in range(MOST_STEPS):
            refit = yield from self.descend(Refit(phi, *(yield phi)), axis[:, None], tolerance)
            if math.isnan(refit.rise):
                return refit
            distance, slope = float(axis @ phi), float(axis @ refit.gradient)
            reached = math.sqrt(2 * max(refit.rise, 0.0))
            inside, outside = (refit.phi, outside) if reached < Z95 else (inside, distance)
            near = float(axis @ inside)
            wanted = distance + (Z95 - reached) * reached / slope if slope > 0 else math.inf
            if abs(wanted / distance - 1) < max(CLOSE, math.sqrt(tolerance) / 2):
                return refit._replace(phi=refit.phi * (wanted / distance))
            if near > outside * (1 - CLOSE / 10):
                return refit
            if not near < wanted < min(outside, 3 * distance):
                wanted = min((near + outside) / 2, 3 * distance)
            # Firth's loss may have several valleys, and the one that is inside is the lowest known.
            phi = inside * (wanted / near) if near else refit.phi * (wanted / distance)
        return refit._replace(rise=math.nan)

    def descend(self, at: Refit, held: Array, tolerance: float) -> Search:
        """Minimise, without moving along the orthonormal columns of `held`."""

        def free(vector: Array) -> Array:
            return np.asarray(vector - held @ (held.T @ vector))

        solve: Callable[[Array], Array] = free
        pairs: list[Array] = []
        for steps in range(MOST_STEPS):
            if steps and steps % self.patience == 0:
                solve, pairs = self._solver(at.phi, held, free), []
            gradient = free(at.gradient)
            step = -free(_quasi_newton(solve, pairs, gradient))
            gain = -float(gradient @ step)
            if gain <= tolerance * max(at.rise, 1.0):
                return Refit(at.phi + step, at.rise - gain / 2, at.gradient)
            length = 1.0
            while True:
                tried = Refit(at.phi + length * step, *(yield at.phi + length * step))
                if tried.rise <= at.rise - 1e-4 * length * gain + ROUNDING * abs(self._lowest):
                    break
                length /= 4
                if not length * gain > 1e-10:
                    return at if gain < NOISE else at._replace(rise=math.nan)
            pair = np.array([length * step, free(tried.gradient) - gradient])
            if (bend := pair[0] @ pair[1]) > 0:
                pairs.append(pair / math.sqrt(bend))
            at = tried
        return at._replace(rise=math.nan)

    def _solver(
        self, phi: Array, held: Array, free: Callable[[Array], Array]
    ) -> Callable[[Array], Array]:
        """With the Hessian at φ. The ridge is for directions in which it has all but vanished."""
        half = free((self.likelihood.curvature(self.theta + self.root @ phi).factor @ self.root).T)
        hessian = half @ half.T + held @ held.T
        hessian[np.diag_indices(len(phi))] += 1e-13 * hessian.trace()
        factor = cho_factor(hessian, check_finite=False)
        return lambda gradient: cho_solve(factor, gradient, check_finite=False)


def firth_estimate(firth: Firth, starts: Iterable[Array]) -> Array:
    """The lowest of the minima that lie below these starts."""
    found = [theta for start in starts if (theta := _downhill(firth, start)) is not None]
    if not found:
        raise NoOptimumError
    return found[int(firth.evaluate(np.transpose(found))[0].argmin())]


def _downhill(firth: Firth, start: Array) -> Array | None:
    profiler = Profiler(firth, start, inverse_root(firth.curvature(start)))
    profiler.patience = 3  # the curvature changes on the way

    def search() -> Search:
        first = Refit(0 * start, *(yield 0 * start))
        return (yield from profiler.descend(first, np.empty((len(start), 0)), 1e-14))

    (found,) = profiler.run([search()])
    return None if math.isnan(found.rise) else start + profiler.root @ found.phi
