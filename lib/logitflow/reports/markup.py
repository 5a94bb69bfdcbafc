"""The pieces that the page is made of. Only `Markup` is HTML: all other text is escaped."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape

from logitflow.names import lambda_name

CODE = re.compile(r"(?<!\w)`(.+?)`(?![\w`])", re.DOTALL)  # a name may have a backtick of its own


@dataclass(frozen=True)
class Table:
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]  # the first cell of each is its heading
    marked: int | None = None  # a row to draw the eye to
    is_prose: bool = False  # its cells are words, not numbers


def captioned(title: str, which: str, shown: int, total: int) -> str:
    """It says so if a table has only some of the rows."""
    return f"{title}: the {which} {shown:,} of {total:,}" if shown < total else title


def prose(text: str) -> Markup:
    """What stands between backticks is code."""
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 2 else part
        for at, part in enumerate(CODE.split(text))
    )


def anchor(dataset: str, place: str | float | None = None) -> str:
    """Of a dataset, or of a part or λ of it. It names no position, so a link outlives a new order.
    A dataset's name has no + or /."""
    part = place if place is None or isinstance(place, str) else f"lambda={lambda_name(place)}"
    return "/".join(filter(None, [dataset.replace(" ", "+"), part]))


def link(text: str, dataset: str, place: str | float | None = None) -> Markup:
    return Markup('<a href="#{}">{}</a>').format(anchor(dataset, place), text)


def with_aside(text: str, aside: str) -> Markup:
    return Markup("{} <small>{}</small>").format(text, aside) if aside else escape(text)
