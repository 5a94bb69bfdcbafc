"""Paired differences between entries that were scored on the same held-out rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import get_args

import numpy as np

from logitflow.evaluation.held_out import Part, Scored
from logitflow.evaluation.pulls import MEASURES, spread
from logitflow.evaluation.records import Difference, Pairing


@dataclass(frozen=True)
class Entry:
    name: str
    map: str
    label: tuple[str, str]  # its column, and the positive value
    test_path: str | None  # of a test file
    lines: Mapping[Part, Scored]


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
            apart = spread(our_pulls - their_pulls, lines)
            error = apart.std_error if apart else None
            names = first.name, second.name, f"{part}_{metric}"
            yield Difference(*names, ours - theirs, error, ours, theirs, lines.units)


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
