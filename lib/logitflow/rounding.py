"""How each kind of number is printed for people: one rounding, in every figure, table and sentence.
Files for programs keep all the digits."""

from collections.abc import Callable, Iterable
from functools import wraps

from logitflow.names import lambda_name

UNDEFINED = "–"
TYPED_DIGITS = 10  # a λ with no more is printed as it was typed; a grid's points have 13

Format = Callable[[float | None], str]


def _printed(digits: Callable[[float], str]) -> Format:
    @wraps(digits)
    def printed(value: float | None) -> str:
        if value is None:
            return UNDEFINED
        text = digits(value)
        unsigned = text.removeprefix("-")
        return f"−{unsigned}" if value < 0 and text.strip("-0.%") else unsigned  # no −0.000

    return printed


def _significant(value: float, digits: int) -> str:
    if 10**digits <= abs(value) + 0.5 < 1e7:
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}".removesuffix(".") if value else "0"


@_printed
def count(value: float) -> str:
    return f"{value:,.0f}"


@_printed
def share(value: float) -> str:
    """Only none is 0.0%, and only all is 100.0%."""
    text = f"{value:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text) if 0 < value < 1 else text


@_printed
def score(value: float) -> str:
    """An AUC, a calibration slope and their like."""
    return f"{value:.3f}"


@_printed
def loss(value: float) -> str:
    return f"{value:.4f}"


@_printed
def cost(value: float) -> str:
    return _significant(value, 6)


@_printed
def probability(value: float) -> str:
    return f"{value:.2g}" if 0 < value < 0.01 else f"{value:.3f}"


@_printed
def threshold(value: float) -> str:
    return f"{value:.3g}" if value < 0.999 else f"{value:.6g}"


@_printed
def coefficient(value: float) -> str:
    return _significant(value, 5)


@_printed
def ratio(value: float) -> str:
    """An odds ratio or a lift."""
    return "∞" if value == float("inf") else _significant(value, 3)


@_printed
def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def lambda_label(lam: float, among: Iterable[float] = ()) -> str:
    """As typed or, for a point of a grid, to three digits: more if another λ would look alike."""
    if float(f"{lam:.{TYPED_DIGITS}g}") == lam:
        return lambda_name(lam)
    near = [other for other in among if other != lam and abs(other - lam) < lam / 50]
    for digits in range(3, 17):
        if all(f"{other:.{digits}g}" != f"{lam:.{digits}g}" for other in near):
            return lambda_name(float(f"{lam:.{digits}g}"))
    return lambda_name(lam)
