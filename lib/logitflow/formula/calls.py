"""One name or function call of a formula, as a `Factor`."""

import re

from formulaic.parser.algos import tokenize
from formulaic.parser.types import Token

from logitflow.errors import InputError
from logitflow.formula.factors import MOST_DEGREE, AsCategory, Factor
from logitflow.names import shorten

_IN_NAMES = re.compile(r"[.\w]|[^\x00-\x7f]")  # `\w` lacks accents that are characters of their own
_ADD_A_COLUMN = "Add the result to the table as a column."
_SPLINE = "Use `spline(a, 4)`."
_LOG = "Use `log(a)`, which differs only in its unit."
# For what R and statsmodels have.
_INSTEAD = {
    "i": "For a square write `poly(a, 2)`, which includes a; for a product, `a:b`. For other "
    "arithmetic, add a column to the table.",
    "c": "Use `factor(a)`, and `reference` to choose its reference level.",
    "q": "Put the name in backquotes.",
    "relevel": "`reference` chooses the reference level.",
    "ordered": "Use `factor(a)`.",
    "interaction": "Write `a:b`.",
    "scale": "Set `standardize: true`, or `per` for the odds ratios.",
    "offset": "Name a column under `offset`.",
    "cluster": "Name the column under `group`.",
    **dict.fromkeys(("bs", "cr", "rcs", "s"), _SPLINE),
    **dict.fromkeys(("ln", "np.log"), "Use `log(a)`."),
    **dict.fromkeys(("log2", "log10"), _LOG),
}


def tokens_of(text: str) -> list[Token]:
    return list(tokenize(text, _IN_NAMES))


def _refusal(token: Token, problem: str) -> InputError:
    return InputError(f"has `{shorten(token.token, 60)}`, but {problem}")


def _arguments(text: str) -> list[list[Token]]:
    arguments: list[list[Token]] = [[]]
    for token in tokens_of(text):
        if token.kind is Token.Kind.OPERATOR and token.token == ",":
            arguments.append([])
        else:
            arguments[-1].append(token)
    return arguments


def _width(call: Token, basis: str, options: list[str]) -> int:
    keyword, example = ("degree=", 2) if basis == "poly" else ("df=", 4)
    if basis == "poly":
        options = [each for each in options if each not in ("raw=TRUE", "raw=T", "raw=True")]
    text = options[0].removeprefix(keyword) if len(options) == 1 else ""
    if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= MOST_DEGREE):
        raise _refusal(
            call,
            f"`{basis}` takes only a column and a whole number from 1 to {MOST_DEGREE}, as in "
            f"`{basis}(a, {example})`.",
        )
    return int(text)


def read_factor(token: Token) -> Factor:
    if token.kind is Token.Kind.NAME:
        return Factor(token.token)
    written, _, rest = token.token.partition("(")
    if token.kind is not Token.Kind.PYTHON or not rest.endswith(")"):
        raise _refusal(token, "that is no column's name. Put an unusual name in backquotes.")
    name = {"ns": "spline", "as.factor": "factor"}.get(written.lower(), written.lower())
    if name not in ("log", "sqrt", "poly", "spline", "factor"):
        advice = _INSTEAD.get(name, f"{_ADD_A_COLUMN} If this is its name, put it in backquotes.")
        raise _refusal(token, f"the only functions are log, sqrt, poly and spline. {advice}")
    first, *others = _arguments(rest[:-1])
    if len(first) != 1:
        raise _refusal(
            token,
            f"`{written}` takes one column. Put a name with spaces or signs in backquotes. For "
            "arithmetic, add a column to the table.",
        )
    is_basis = name in ("poly", "spline")
    is_log_or_root = first[0].token.lower().startswith(("log(", "sqrt("))
    if first[0].kind is Token.Kind.PYTHON and not (is_basis and is_log_or_root):
        raise _refusal(token, f"`{written}` cannot take that function. {_ADD_A_COLUMN}")
    inner = read_factor(first[0])
    options = ["".join(each.token for each in argument) for argument in others]
    if options and not is_basis:
        advice = {"log": _LOG, "factor": _INSTEAD["relevel"]}.get(name, "")
        raise _refusal(token, f"`{written}` takes only a column. {advice}".strip())
    if name == "factor":
        return AsCategory(inner.column)
    if not is_basis:
        return Factor(inner.column, "log" if name == "log" else "sqrt")
    width = _width(token, name, options)
    if name == "spline":
        return Factor(inner.column, inner.function, "spline", width)
    return Factor(inner.column, inner.function, "poly", width) if width > 1 else inner
