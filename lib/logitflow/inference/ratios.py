"""Intervals and tests from likelihood ratios, for independent rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import chdtrc

from logitflow.core.arrays import Array
from logitflow.core.design import SPARSE_COST, Design
from logitflow.inference.findings import Findings
from logitflow.inference.likelihood import Firth, Likelihood, leverages, summed
from logitflow.inference.maximum import Maximum, inverse_root
from logitflow.inference.profile import NOISE, Profiler, Question, Refit, firth_estimate
from logitflow.inference.wald import Z95

LARGE = 1_000_000  # rows x terms, from which a shortcut may be taken where it is shown to be close
CLOSE = 0.005  # half of the 1% that is promised, since the measures of closeness are series
LARGE_TOLERANCE = 1e-4
COSTLY = 2e8  # rows x terms³, from which Firth's refits estimate their last step, not take it
COSTLY_TOLERANCE = 3e-3
FIRTH_WORK = 3e10  # the work of a Hessian, times the terms whose refits have the exact penalty
VALLEY_WORK = 3e4  # rows x terms², up to which other valleys of Firth's loss are searched
STRETCHES = 0.5, 1, 2, 3, 6, 12  # the multiples of θ̂ that those searches add to a refit


def _departures(profiler: Profiler, hats: Array | None) -> tuple[Array, Array]:
    """For each term, the relative errors of two shortcuts, from the loss's higher derivatives.

    Let u be the change in a row's score as a coefficient moves by t standard errors along its
    profile, over t, and v the row's h (1 - h). Then twice the rise is t² + κ₃t³/3 + ct⁴ + …, with
    κ₃ = Σ v (1 - 2h) u³ and |c| ≤ Σ v u⁴ / 3. Wald's interval keeps only t². And Firth's tangent
    overstates the curvature of the penalised loss by at most (Σ leverage (1 - 2h)² u² - κ₃²) / 2.
    """
    objective = profiler.likelihood.objective
    margins = objective.evaluate(profiler.theta).margins
    spreads = objective.hessian_rows(margins).weights
    leans = np.tanh(margins / 2) * objective.signs  # 2h - 1
    skews = spreads * leans
    moves = np.ascontiguousarray(profiler.root @ profiler.root.T / profiler.errors)
    extra = leans**2 * (0.0 if hats is None else hats)

    def moments(rows: slice, X: Array) -> Array:
        u = X @ moves
        squares = u * u
        u *= squares
        return np.array([extra[rows] @ squares, skews[rows] @ u, spreads[rows] @ squares**2])

    second, third, fourth = summed(objective.design, moments)
    of_tangent = np.maximum(second - third**2, 0.0) / 2
    of_width = np.abs(third) * Z95 / 6 + fourth * Z95**2 / 6 + of_tangent / 2
    # That is a share of the distance to a bound. The odds ratio moves by the distance times it.
    return of_width * np.maximum(1.0, Z95 * profiler.errors), of_tangent


def by_ratios(fit: Maximum, tests: Sequence[Array], sizes: Array, firth: Firth | None) -> Findings:
    """`sizes` are the units that each odds ratio will be shown for, and 0 where there is none.

    Firth's refits cost a Hessian a step. So each is first solved on the tangent, and then finished
    with the exact penalty, for as many terms as FIRTH_WORK allows. The rest get Wald's figures.
    """
    theta, design, hats = fit.theta, fit.objective.design, None
    size, is_large = len(theta), len(design) * len(theta) > LARGE
    likelihood = firth.tangent(theta) if firth else Likelihood(fit.objective)
    root = inverse_root(likelihood.curvature(theta)) if firth else fit.root
    profiler = Profiler(likelihood, theta, root, *[LARGE_TOLERANCE] * is_large)
    is_close, needs_exact = np.zeros(size, bool), np.full(size, firth is not None)
    if is_large:
        if firth:
            hats = leverages(design, fit.objective.hessian_rows(fit.margins).weights, fit.root)
        of_wald, of_tangent = _departures(profiler, hats)
        is_close, needs_exact = of_wald * np.maximum(sizes, 1.0) < CLOSE, of_tangent > CLOSE
    is_rough = needs_exact & ~_affordable(needs_exact, tests, design)

    singles = np.flatnonzero(~is_rough).tolist()
    asked = [Question((at,)) for at in singles]
    asked += [Question(tuple(each.tolist())) for each in tests if len(each) > 1]
    profiled = [at for at in singles if sizes[at] and not is_close[at]]
    asked += [Question((at,), side) for at in profiled for side in (-1, 1)]
    refits = profiler.answer(dict.fromkeys(asked))
    if firth:
        is_costly = len(design) * size**3 > COSTLY
        exact = Profiler(firth, theta, root, COSTLY_TOLERANCE if is_costly else profiler.tolerance)
        due = [x for x in asked if len(x.positions) > 1 or needs_exact[x.positions[0]]]
        refits |= exact.answer({each: refits[each].phi for each in due})
        if firth.is_separated and len(design) * size**2 <= VALLEY_WORK:
            refits = _with_steeper_valleys(exact, refits)
        if exact.best.rise < -NOISE:  # a refit has found a lower valley
            better = firth_estimate(firth, [theta + root @ exact.best.phi])
            return by_ratios(replace(fit, theta=better), tests, sizes, firth)

    def statistic(positions: Sequence[int]) -> float:
        if refit := refits.get(Question(tuple(positions))):
            return float(np.maximum(2 * refit.rise, 0.0))
        return float(theta[positions[0]] / profiler.errors[positions[0]]) ** 2

    is_wald = is_close | is_rough
    bounds = theta[:, None] + np.outer(np.where(is_wald, Z95 * profiler.errors, np.nan), [-1, 1])
    for ((at, *_), side), refit in refits.items():
        if side and not np.isnan(refit.rise):
            bounds[at, max(side, 0)] = theta[at] + root[at] @ refit.phi
    together = np.array([statistic(each.tolist()) for each in tests])
    return Findings(
        theta=theta,
        root=root,
        errors=profiler.errors,
        bounds=bounds,
        p_values=chdtrc(1, [statistic([at]) for at in range(size)]),
        is_wald=is_wald,
        is_rough=is_rough,
        statistics=together,
        joint_p_values=chdtrc([len(each) for each in tests], together),
    )


def _with_steeper_valleys(exact: Profiler, refits: dict[Question, Refit]) -> dict[Question, Refit]:
    """Under complete separation, Firth's loss has more valleys out along θ̂. A profile is the
    lowest of them all, so a search that stays in the nearest makes an interval too short."""
    ray = np.linalg.solve(exact.root, exact.theta)

    def outwards(question: Question) -> Array:
        held = np.linalg.qr(exact.root[list(question.positions)].T)[0]
        return np.asarray(ray - held @ (held.T @ ray))

    def merit(question: Question, refit: Refit) -> float:
        reach = question.side * exact.root[question.positions[0]] @ refit.phi
        return -np.inf if np.isnan(refit.rise) else reach if question.side else -refit.rise

    for stretch in STRETCHES:
        others = exact.answer({x: at.phi + stretch * outwards(x) for x, at in refits.items()})
        refits = {x: max(at, others[x], key=partial(merit, x)) for x, at in refits.items()}
    return refits


def _affordable(needy: Array, tests: Sequence[Array], design: Design) -> Array:
    """Those of the needy terms that FIRTH_WORK allows. Large categories come last, and whole."""
    per_row = SPARSE_COST * design.entries if design.is_sparse else design.size
    most = int(FIRTH_WORK / (design.size * (len(design) * per_row + design.size**2)))
    widths = np.ones(len(needy))
    for positions in tests:
        widths[positions] = len(positions)
    order = np.flatnonzero(needy)[np.argsort(widths[needy], kind="stable")]
    if len(order) > most and (width := widths[order[most]]) > 1:
        order = order[widths[order] < width]
    return np.isin(np.arange(len(needy)), order[:most])
