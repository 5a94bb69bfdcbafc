"""From training rows to the terms of the learned map."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.observations import Observations
from logitflow.runtime import single_threaded_blas
from logitflow.terms.axes import Knots, Levels
from logitflow.terms.base import Inputs
from logitflow.terms.boxes import MOST_BOXES, Box, Boxes
from logitflow.terms.encoder import AnyTerm
from logitflow.terms.learned import MOST_TABULATED, Curve, Effects, Pair, Side
from logitflow.terms.learning.boxes import BoxSearch
from logitflow.terms.learning.evidence import Crowd, Evidence, Kind, Part
from logitflow.terms.learning.features import (
    Feature,
    category_feature,
    number_feature,
    seen_levels,
)
from logitflow.terms.learning.sample import draw_sample
from logitflow.terms.learning.smooth import Pairs, admit, curve_columns, pair_part

BROAD = 4
FINE = 16


@single_threaded_blas
def learn_map(
    inputs: Inputs, rows: Observations, pairs: Sequence[tuple[str, str]] | None
) -> list[AnyTerm]:
    sample = draw_sample(inputs, rows)
    features = [number_feature(name, sample) for name in inputs.numeric]
    features += [category_feature(name, sample) for name in inputs.categorical]
    levels = {name: seen_levels(name, inputs, rows.weights()) for name in inputs.categorical}
    crowds = {
        name: Crowd(axis.nodes(sample.inputs), np.zeros(axis.size))
        for name, axis in levels.items()
        if len(axis.levels) > MOST_TABULATED
    }
    fit = Evidence(sample, list(crowds.values()))
    parts: list[Part] = []
    columns: list[Array] = []

    def offer(kind: Kind, at: int, table: Array) -> None:
        if table.shape[1]:
            parts.append(
                Part(kind, (at,), table, table.shape[1], 0.02 if kind >= Kind.CURVE else 0.1)
            )
            columns.append(curve_columns(features[at], table, sample))

    for at, feature in enumerate(features):
        if feature.name in crowds or not feature.shapes.size:
            continue
        if isinstance(feature.axis, Levels):
            axis = levels[feature.name]
            parts.append(Part(Kind.LEVELS, (at,), None, len(axis.levels)))
            columns.append(axis.nodes(sample.inputs) == np.arange(len(axis.levels))[:, None])
        elif feature.line is None:
            table = np.eye(feature.axis.size)[:, feature.mass > 0]
            offer(Kind.LEVELS, at, table - feature.mass @ table)
        else:
            offer(Kind.LINE, at, feature.line[:, None])
            if feature.mass[-1]:
                offer(Kind.LEVELS, at, np.eye(feature.axis.size)[:, -1:])
            offer(Kind.CURVE, at, feature.shapes[:, :BROAD])
    if parts:
        for part, block in zip(parts, columns, strict=True):
            part.design_effect = float(
                sample.design_effects(block.astype(np.float32), fit.errors).mean()
            )
        fit.add(parts, np.vstack(columns))
    fit.refit(4)
    fit.errors = fit.residuals / sample.weights

    def ranked() -> list[int]:
        use = np.zeros(len(features))
        for part in fit.parts:
            use[list(part.features)] += part.freedom
        return [at for at in np.argsort(-use, kind="stable").tolist() if features[at].shapes.size]

    parts, columns = [], []
    for at in ranked()[:12]:
        if features[at].line is not None:
            offer(Kind.DETAIL, at, features[at].shapes[:, BROAD:FINE] * BROAD)
    if parts and admit(fit, parts, np.vstack(columns), 1.0):
        fit.refit(1)
    if pairs is None and len(ranked()) > 1:
        search = Pairs(features, sorted(ranked()[:60]))
        for _ in range(3):
            if not search.grow(fit):
                break
            fit.refit(2)
        boxes = BoxSearch(features, sorted(ranked()[:16]))
        for _ in range(8):
            if not boxes.grow(fit):
                break
            fit.refit(1)
    elif pairs:
        places = {feature.name: at for at, feature in enumerate(features)}
        for first, second in pairs:
            if features[places[first]].shapes.size and features[places[second]].shapes.size:
                part, block = pair_part(features, (places[first], places[second]))
                fit.add([part], block)
        fit.refit(3)
    fit.refit(1)
    kept = fit.parts if fit.over_base_rate() > 1.0 else []
    return _terms(features, levels, kept, crowds)


def _terms(
    features: list[Feature], levels: dict[str, Levels], parts: list[Part], crowds: dict[str, Crowd]
) -> list[AnyTerm]:
    terms: list[AnyTerm] = []
    own, boxes = defaultdict(list), defaultdict(list)
    for part in parts:
        if part.kind == Kind.BOX:
            boxes[part.features].append(Box(part.recipe, part.variance**0.5))
        elif part.kind != Kind.PAIR:
            own[part.features[0]].append(part)
    for at, feature in enumerate(features):
        if isinstance(feature.axis, Knots):
            basis = [c for part in own[at] for c in (part.recipe.T * part.variance**0.5).tolist()]
            terms.append(Curve(feature.axis, basis, bool(feature.mass[-1])))
        else:
            source = own[at][0] if own[at] else crowds.get(feature.name)
            terms.append(Effects(levels[feature.name], source.variance**0.5 if source else 0.0))
    for part in parts:
        if part.kind == Kind.PAIR:
            (i, j), (a, b) = part.features, part.recipe
            terms.append(
                Pair(
                    Side(features[i].axis, (a.T * part.variance**0.5).tolist()),
                    Side(features[j].axis, b.T.tolist()),
                )
            )
    for each in boxes.values():
        terms += [Boxes(each[at : at + MOST_BOXES]) for at in range(0, len(each), MOST_BOXES)]
    return terms
