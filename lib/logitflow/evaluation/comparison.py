"""Paired differences between entries that were scored on the same held-out rows.

Each metric is, to first order, a sum of one pull for each observation. The variance of a
difference is then that of the differences in pull, added up within each group. For a mean this is
the paired t-test's; for the AUC it is that of DeLong, DeLong and Clarke-Pearson (1988).
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import get_args

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.objective import loss_and_miss
from logitflow.evaluation.held_out import Part, Scored
from logitflow.evaluation.metrics import Ranked
from logitflow.evaluation.records import Difference, Pairing

Pulls = tuple[float, Array]  # a metric, and what a unit of each line's weight adds to it


@dataclass(frozen=True)
class Entry:
    name: str
    map: str
    label: tuple[str, str]  # its column, and the positive value
    test_path: str | None  # of a test file
    lines: Mapping[Part, Scored]


def _weights(lines: Scored) -> Array:
    counts = np.ones(len(lines.row)) if lines.count is None else lines.count.astype(float)
    return counts if lines.weight is None else counts * lines.weight


def _mean(values: Array, lines: Scored) -> Pulls:
    weights = _weights(lines)
    mean = float(np.average(values, weights=weights))
    return mean, (values - mean) / weights.sum()


def _loss_and_miss(lines: Scored) -> tuple[Array, Array]:
    return loss_and_miss(np.where(lines.positive, lines.log_odds, -lines.log_odds))


def _auc(lines: Scored) -> Pulls | None:
    """Rows meet those of the other class in their own fold only, as for `cv_auc`."""
    weights = _weights(lines)
    won, met = np.zeros(len(weights)), np.zeros(len(weights))
    for fold in range(int(lines.fold.max()) + 1):
        here = np.flatnonzero(lines.fold == fold)
        here = here[np.argsort(lines.log_odds[here])]
        for side in (True, False):
            is_own = lines.positive[here] == side
            own, others = here[is_own], here[~is_own]
            ranked, cuts = Ranked(lines.log_odds[others], weights[others]), lines.log_odds[own]
            below = (ranked.below(cuts) + ranked.below(cuts, or_equal=True)) / 2
            won[own], met[own] = below if side else ranked.total - below, ranked.total
    if not (pairs := (weights * met).sum() / 2):
        return None
    auc = float((weights * won).sum() / 2 / pairs)
    return auc, (won - auc * met) / pairs


MEASURES: dict[str, Callable[[Scored], Pulls | None]] = {
    "log_loss": lambda lines: _mean(_loss_and_miss(lines)[0], lines),
    "brier": lambda lines: _mean(_loss_and_miss(lines)[1] ** 2, lines),
    "accuracy": lambda lines: _mean(lines.predicted == lines.positive, lines),
    "auc": _auc,
}


def _units(lines: Scored) -> int:
    """How many independent draws the lines are: groups, or else observations."""
    if lines.group is not None:
        return int(np.count_nonzero(np.bincount(lines.group)))
    return len(lines.row) if lines.count is None else int(lines.count.sum())


def _std_error(pulls: Array, lines: Scored) -> float | None:
    if (units := _units(lines)) < 2:
        return None
    pulls = pulls * _weights(lines)
    if lines.group is not None:
        squares = np.bincount(lines.group, pulls) ** 2
    else:
        squares = pulls**2 / (1 if lines.count is None else lines.count)
    return float(np.sqrt(squares.sum() * units / (units - 1)))


def _line_up(first: Scored, second: Scored) -> bool:
    fields = ("row", "fold", "positive", "count", "weight", "group")
    return all(np.array_equal(getattr(first, each), getattr(second, each)) for each in fields)


def _heats(entries: Sequence[Entry], part: Part) -> list[list[Entry]]:
    """The entries that have this part, in sets that were scored on the very same lines."""
    heats: list[list[Entry]] = []
    for entry in (each for each in entries if len(each.lines[part].row)):
        for heat in heats:
            same_file = part == "cv" or heat[0].test_path == entry.test_path
            if same_file and _line_up(heat[0].lines[part], entry.lines[part]):
                heat.append(entry)
                break
        else:
            heats.append([entry])
    return heats


def _differences(heat: Sequence[Entry], part: Part) -> Iterator[Difference]:
    lines = heat[0].lines[part]
    for metric, measure in MEASURES.items():
        found = [(each, pulls) for each in heat if (pulls := measure(each.lines[part]))]
        for (first, (ours, our_pulls)), (second, (theirs, their_pulls)) in combinations(found, 2):
            error = _std_error(our_pulls - their_pulls, lines)
            names = first.name, second.name, f"{part}_{metric}"
            yield Difference(*names, ours - theirs, error, ours, theirs, _units(lines))


def compare_entries(tables: Sequence[Sequence[Entry]]) -> Pairing:
    """Each of `tables` lists, in the config's order, the entries that read one table."""
    differences: list[Difference] = []
    unpaired = []
    for entries in tables:
        for label in dict.fromkeys(each.label for each in entries):
            rivals = [each for each in entries if each.label == label]
            for part in get_args(Part):
                heats = _heats(rivals, part)
                differences += [
                    each for heat in heats if len(heat) > 1 for each in _differences(heat, part)
                ]
                if part == "cv":
                    unpaired += [(heat[0].name, heats[0][0].name) for heat in heats[1:]]
    maps = {each.name: each.map for entries in tables for each in entries}
    place = {name: at for at, name in enumerate(maps)}
    differences.sort(key=lambda each: (place[each.dataset], place[each.versus]))
    return Pairing(differences, unpaired, maps)
