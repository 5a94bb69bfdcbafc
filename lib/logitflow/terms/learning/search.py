"""From training rows to the terms of the learned map."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy

import numpy as np

from logitflow.data.observations import Observations
from logitflow.runtime import single_threaded_blas
from logitflow.terms.axes import Knots, Levels
from logitflow.terms.base import Inputs
from logitflow.terms.boxes import MOST_BOXES, Box, Boxes
from logitflow.terms.encoder import AnyTerm
from logitflow.terms.learned import MOST_TABULATED, Curve, LevelEffects, Pair, Side
from logitflow.terms.learning import smooth
from logitflow.terms.learning.box_paths import find_boxes
from logitflow.terms.learning.evidence import WORTHWHILE, Crowd, Evidence, Kind, Part
from logitflow.terms.learning.features import Feature, category_feature, number_feature, seen_levels
from logitflow.terms.learning.sample import draw_sample

# Newton's steps: before the variances may move, as a first step overshoots on a rare class; with
# them; and after pairs have entered. Variances that settle fully predict no better.
WARM_STEPS, FIRST_STEPS, LATER_STEPS = 2, 3, 2
PAIR_ROUNDS = 3
FOR_DETAIL, FOR_PAIRS, FOR_BOXES = 12, 60, 16  # how many columns are tried, the most useful first
# The log evidence below which the map is empty. Fitted variances seldom gain this on noise.
SIGNAL = 4.0


@single_threaded_blas
def learn_map(
    inputs: Inputs, rows: Observations, pairs: Sequence[tuple[str, str]] | None
) -> list[AnyTerm]:
    """With `pairs`, those are the only interactions, and there are no boxes."""
    sample = draw_sample(inputs, rows)
    features = [
        (number_feature if name in inputs.numeric else category_feature)(name, sample)
        for name in sample.order
    ]
    fit = Evidence(sample)
    crowds = _own_effects(fit, features)
    luck = 0.0
    if pairs is None:
        luck = _find_pairs(fit, features)
    else:
        _add_pairs(fit, features, pairs)
    fit.refit(1)

    parts = fit.parts if fit.over_base_rate() - luck > SIGNAL else []
    boxes = []
    if pairs is None and parts:
        boxes = find_boxes(fit, [features[at] for at in _most_useful(fit, features, FOR_BOXES)])
    variances = {at: crowd.variance for at, crowd in crowds.items() if crowd.gain > SIGNAL}
    weights = rows.weights()
    levels = {name: seen_levels(name, inputs, weights) for name in inputs.categorical}
    own = dict(zip(sample.order, _own_terms(features, levels, parts, variances), strict=True))
    terms = [own[name] for name in (*inputs.numeric, *inputs.categorical)]
    terms += [_pair_term(features, part) for part in parts if part.kind == Kind.PAIR]
    return terms + _box_terms(boxes)


def _most_useful(fit: Evidence, features: Sequence[Feature], count: int) -> list[int]:
    """By the degrees of freedom that the evidence grants them."""
    freedoms = np.zeros(len(features))
    for part in fit.parts:
        freedoms[list(part.features)] += part.freedom
    ranked = np.argsort(-freedoms, kind="stable").tolist()
    return sorted([at for at in ranked if features[at].shapes.size][:count])


def _own_effects(fit: Evidence, features: Sequence[Feature]) -> dict[int, Crowd]:
    crowds, parts = {}, []
    for at, feature in enumerate(features):
        nodes = feature.places[0]
        if isinstance(feature.axis, Levels) and nodes.max() >= MOST_TABULATED:
            effect = fit.sample.design_effect_of_levels(nodes, fit.errors)
            crowds[at] = Crowd(nodes, np.zeros(nodes.max() + 1), effect)
        else:
            parts += smooth.own_parts(at, feature)
    fit.crowds = list(crowds.values())
    smooth.enter(fit, parts, features)
    fit.refit(WARM_STEPS, updates=0)
    if 0 < fit.sample.groups < 2 * len(fit.X):  # the curves could pass through every group
        lines = Evidence(fit.sample)
        smooth.enter(lines, [copy(part) for part in parts if part.kind != Kind.CURVE], features)
        lines.refit(WARM_STEPS + FIRST_STEPS, updates=0)
        fit.review_groups(lines)
    fit.review_groups(fit)
    fit.refit(FIRST_STEPS)
    fit.review_groups(fit)
    fit.errors = fit.residuals / fit.sample.weights
    useful = _most_useful(fit, features, FOR_DETAIL)
    details = [part for at in useful for part in smooth.detail_parts(at, features[at])]
    if smooth.admit(fit, details, features, WORTHWHILE):
        fit.refit(1)
    return crowds


def _find_pairs(fit: Evidence, features: Sequence[Feature]) -> float:
    """Returns the log evidence that the pairs owe to having been picked from many."""
    if len(among := _most_useful(fit, features, FOR_PAIRS)) < 2:
        return 0.0
    finder = smooth.PairFinder(features, among)
    for _ in range(PAIR_ROUNDS):
        if not finder.grow(fit):
            break
        fit.refit(LATER_STEPS)
    return finder.least * sum(part.kind == Kind.PAIR for part in fit.parts)


def _add_pairs(
    fit: Evidence, features: Sequence[Feature], pairs: Sequence[tuple[str, str]]
) -> None:
    places = {feature.name: at for at, feature in enumerate(features)}
    parts = [smooth.pair_part(features, (places[first], places[second])) for first, second in pairs]
    if parts := [part for part in parts if part.width]:
        smooth.enter(fit, parts, features)
        fit.refit(LATER_STEPS)


def _basis(part: Part) -> list[list[float]]:
    """Times its standard deviation, which turns the part's prior into a ridge penalty at λ = 1."""
    return (part.tables[0].T * part.variance**0.5).round(9).tolist()


def _own_terms(
    features: Sequence[Feature],
    levels: dict[str, Levels],
    parts: Sequence[Part],
    crowd_variances: dict[int, float],
) -> list[AnyTerm]:
    own = defaultdict(list)
    for part in parts:
        own[part.features].append(part)
    terms: list[AnyTerm] = []
    for at, feature in enumerate(features):
        if isinstance(feature.axis, Knots):
            basis = [column for part in own[at,] for column in _basis(part)]
            terms.append(Curve(feature.axis, basis, bool(feature.mass[-1])))
        else:
            variance = own[at,][0].variance if own[at,] else crowd_variances.get(at, 0.0)
            terms.append(LevelEffects(levels[feature.name], variance**0.5))
    return terms


def _pair_term(features: Sequence[Feature], part: Part) -> Pair:
    first, second = (features[at].axis for at in part.features)
    return Pair(Side(first, _basis(part)), Side(second, part.tables[1].T.tolist()))


def _box_terms(boxes: Sequence[Box]) -> list[Boxes]:
    by_columns = defaultdict(list)
    for box in boxes:
        by_columns[frozenset(each.column for each in box.conditions)].append(box)
    return [
        Boxes(alike[at : at + MOST_BOXES])
        for alike in by_columns.values()
        for at in range(0, len(alike), MOST_BOXES)
    ]
