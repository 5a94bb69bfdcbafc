"""From a formula's text to its terms, in R's order.

formulaic makes the tokens and the tree. What they mean is decided here, since its own evaluator
runs Python. Messages go on from the word "formula": "has `a^2`, but …".
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from formulaic.errors import FormulaParsingError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Token

from logitflow import limits
from logitflow.errors import InputError
from logitflow.formula.calls import read_factor, tokens_of
from logitflow.formula.factors import Factor, FormulaTerm
from logitflow.names import shorten

Node: TypeAlias = ASTNode | Token
Terms = dict[frozenset[Factor], None]  # a set that keeps its order

_INTERCEPT: frozenset[Factor] = frozenset()
_KEEP_INTERCEPT = "takes out the intercept, which every model here has. Remove the `- 1` or `0`."
_NOT_OPERATORS = {
    "|": "there are no random effects. For errors that respect groups, set `group`.",
    "/": "there is no nesting or division. For b within a, write `a + a:b`; for a ratio, add a "
    "column to the table.",
    "in": "there is no nesting. For b within a, write `a + a:b`.",
    ",": "terms are joined by `+`.",
}
# R allows a space before a call's bracket, and `ns` is often written with its package.
_IDLE = re.compile(r"(`[^`]*`)|\bsplines::|(?<=\w)\s+(?=\()")


@dataclass(frozen=True)
class Formula:
    response: str | None  # what stands before `~`
    named: list[Factor]  # all that the text names after it, also to take them out
    has_dot: bool
    tree: Node

    def terms(self, spelling: Callable[[str], str], others: Sequence[str]) -> list[FormulaTerm]:
        """`spelling` gives a column's name as the table has it. `others` are what `.` means."""
        expansion = _Expansion(spelling, others)
        terms = sorted(filter(None, expansion.of(self.tree)), key=len)
        return [tuple(sorted(term, key=expansion.order.__getitem__)) for term in terms]


def _is_dot(node: Node) -> bool:
    return isinstance(node, Token) and node.kind is Token.Kind.VALUE and node.token == "."


def _limited(terms: Iterable[frozenset[Factor]]) -> Terms:
    found: Terms = {}
    for term in terms:
        found[term] = None
        if len(found) > limits.FORMULA_TERMS:
            raise InputError(
                f"expands to more than the limit of {limits.FORMULA_TERMS:,} terms. Name fewer "
                "interactions, or use `degree` or `map: learned` instead."
            )
    return found


def _crossed(left: Terms, right: Terms) -> Terms:
    return _limited(first | second for first in left for second in right)


class _Expansion:
    def __init__(self, spelling: Callable[[str], str], others: Sequence[str]) -> None:
        self._spelling, self._others = spelling, others
        self.order: dict[Factor, int] = {}  # of first appearance

    def of(self, node: Node) -> Terms:
        steps = []  # a long sum leans to the left, too far for recursion
        while isinstance(node, ASTNode) and len(node.args) == 2:
            steps.append((node.operator.symbol, *node.args))
            node = steps[-1][1]
        if isinstance(node, Token):
            terms = self._leaf(node)
        else:
            terms = self._joined({}, node.operator.symbol, *node.args)
        for symbol, left, right in reversed(steps):
            if symbol in ("^", "**"):
                terms = _power(terms, left, right)
            else:
                terms = self._joined(terms, symbol, right)
        return terms

    def _leaf(self, token: Token) -> Terms:
        if token.kind is Token.Kind.VALUE and token.token in ("0", "1"):
            if token.token == "0":
                raise InputError(_KEEP_INTERCEPT)
            return {_INTERCEPT: None}
        if _is_dot(token):
            factors = [Factor(name) for name in self._others]
        else:
            factor = read_factor(token)
            factors = [replace(factor, column=self._spelling(factor.column))]
        for factor in factors:
            self.order.setdefault(factor, len(self.order))
        return _limited(frozenset([factor]) for factor in factors)

    def _joined(self, left: Terms, symbol: str, node: Node) -> Terms:
        right = self.of(node)
        if symbol == "-":
            if _INTERCEPT in right:
                raise InputError(_KEEP_INTERCEPT)
            return {term: None for term in left if term not in right}
        both = {} if symbol == ":" else left | right
        return _limited(both if symbol == "+" else both | _crossed(left, right))


def _power(terms: Terms, base: Node, exponent: Node) -> Terms:
    """All interactions of up to so many of the terms."""
    text = exponent.token if isinstance(exponent, Token) else ""
    if not (text.isdecimal() and len(text) < 9 and int(text)):
        raise InputError("needs a whole number after `^`, as in `(a + b + c)^2`.")
    if isinstance(base, Token) and not _is_dot(base):
        name = shorten(base.token)
        raise InputError(
            f"has `{name}^{text}`, which in R's notation is just `{name}`. For its powers, write "
            f"`poly({name}, {text})`."
        )
    crossed = terms
    for _ in range(int(text) - 1):
        fewer, crossed = crossed, _crossed(terms, crossed)
        if len(crossed) == len(fewer):
            break
    return crossed


def _response(tokens: list[Token]) -> str | None:
    if not tokens:
        return None
    if len(tokens) == 1 and not re.match(r"(?!(as\.)?factor\()[\w.]+\(", tokens[0].token):
        return read_factor(tokens[0]).column
    raise InputError(
        "takes only the label's column before `~`, in backquotes if it has spaces. To choose the "
        "positive class, set `positive`; for counts of successes, set `trials`."
    )


def _tokens(text: str) -> list[Token]:
    """With one token for each operator: formulaic leaves a run of them, such as `~ -`, whole."""
    tokens = []
    for token in tokens_of(_IDLE.sub(r"\1", text)):
        if token.kind is not Token.Kind.OPERATOR:
            tokens.append(token)
            continue
        for symbol in re.findall(r"\*\*|\w+|.", re.sub(r"\+(?=[+-])", "", token.token)):
            tokens.append(Token(symbol, kind="operator", source=token.source))
    return tokens


def _check_operators(tokens: list[Token]) -> None:
    for symbol in (each.token for each in tokens if each.kind is Token.Kind.OPERATOR):
        if symbol not in ("+", "-", "*", ":", "^", "**"):
            advice = "that is no operator. Put a name that has it in backquotes."
            written = "%in%" if symbol == "in" else shorten(symbol)
            raise InputError(f"has `{written}`, but {_NOT_OPERATORS.get(symbol, advice)}")


def _parse(text: str) -> Formula:
    tokens = _tokens(text)
    tildes = [
        at for at, each in enumerate(tokens) if each.kind is Token.Kind.OPERATOR and each == "~"
    ]
    if len(tildes) > 1:
        raise InputError("has more than one `~`. Keep the one after the label.")
    response = _response(tokens[: tildes[0]]) if tildes else None
    tokens = tokens[tildes[0] + 1 :] if tildes else tokens
    _check_operators(tokens)
    tree = DefaultFormulaParser().get_ast_from_tokens(tokens, context={})
    names = (Token.Kind.NAME, Token.Kind.PYTHON)
    named = [read_factor(each) for each in tokens if each.kind in names]
    formula = Formula(response, named, any(map(_is_dot, tokens)), tree or Token("1", kind="value"))
    if not formula.terms(str, []) and not formula.has_dot:
        raise InputError("has no terms. Name a column, as in `age + smoke`.")
    return formula


@lru_cache
def parse(text: str) -> Formula:
    """Refuses all that can be judged without the table."""
    try:
        return _parse(text)
    except (FormulaParsingError, RecursionError):
        raise InputError(
            f"cannot be read: `{shorten(text, 80)}`. Join its terms with +, * or :, close every "
            "bracket, and put a name with spaces in backquotes."
        ) from None
