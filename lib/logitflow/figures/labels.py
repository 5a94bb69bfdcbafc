"""Users' names, cut to the room that a figure has for them. Room is counted in Latin letters."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, takewhile
from unicodedata import east_asian_width

from logitflow.names import shorten

LONGEST = 1_000


def _widths(text: str) -> list[int]:
    return [1 + (east_asian_width(each) in "WF") for each in text]  # a Chinese character takes two


def width_of(text: str) -> int:
    return sum(_widths(text))


def _start(text: str, room: int) -> str:
    return text[: sum(width <= room for width in accumulate(_widths(text[:room])))]


def fitted(name: str, room: int) -> str:
    """Without its middle, if need be: names differ most at their ends."""
    name = shorten(name, LONGEST)
    if width_of(name) <= room:
        return name
    end = _start(name[::-1], (room - 1) * 2 // 5)[::-1]
    return f"{_start(name, room - 1 - width_of(end))}…{end}"


def fitted_apart(names: Sequence[str], room: int) -> list[str]:
    """Names that would be cut to the same label show where they differ, or else a number."""
    labels = [fitted(name, room) for name in names]
    for label in [label for label, times in Counter(labels).items() if times > 1]:
        places = [at for at, each in enumerate(labels) if each == label]
        letters = zip(*(names[at] for at in places), strict=False)
        shared = len(list(takewhile(lambda each: len(set(each)) == 1, letters)))
        start = _start(label, room // 3)
        if "…" in label and shared > len(start):
            for at in places:
                rest = shorten(names[at][max(len(start), shared - 2) :], LONGEST)
                kept = _start(rest, room - width_of(start) - 2)
                labels[at] = f"{start}…{kept}{'…' * (kept != rest)}"
    times = Counter(labels)
    return [
        f"{fitted(name, room - 3 - len(str(number)))} ({number})" if times[label] > 1 else label
        for number, (name, label) in enumerate(zip(names, labels, strict=True), 1)
    ]
