"""How names and numbers are spelled in paths, files and messages."""

import json
import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

# Safe as a folder in results/, and in the commands that Snakemake builds for its jobs.
DATASET_NAME = r"\w(?:[\w .-]{0,58}[\w-])?"
EMPTY = "(empty)"  # a gap, wherever it is shown as a level or a value
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def lambda_name(lam: float) -> str:
    """One spelling for each value, which reads back exactly: 0, 0.01, 1, 1e-06."""
    return repr(float(lam) + 0.0).removesuffix(".0")


def fold_case(text: str) -> str:
    """The same for spellings that differ in letter case, spacing or Unicode form only."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with underscores added to any that an earlier one has taken."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)


def printable(text: str) -> str:
    """With the codes that steer a terminal, or turn text around, written out: \\x1b."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda code: code[0].encode("unicode_escape").decode(), text)


def shorten(text: str, most: int = 40) -> str:
    text = printable(" ".join(text.split()))
    return text if len(text) <= most else text[: most - 1] + "…"


def level_in_words(level: str) -> str:
    """To follow "the column is"."""
    return f"`{shorten(level)}`" if level else "empty"


def listing(items: Iterable[object], most: int = 8) -> str:
    words = [shorten(str(item), 60) for item in items]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def as_yaml(value: object) -> str:
    """A value as it is typed in a config. JSON is YAML; plain words need no quotes."""
    if isinstance(value, list):
        return f"[{', '.join(map(as_yaml, value))}]"
    if isinstance(value, str) and re.fullmatch(r"-?\w[\w./-]*", value) and value.lower() != "null":
        return value
    return json.dumps(value, ensure_ascii=False)


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    options = list(choices)
    close = get_close_matches(word, options, 1)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from: {listing(options, 30)}."
