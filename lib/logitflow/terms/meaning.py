"""How a term tells the table of effects what each of its columns stands for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Meaning:
    """Of one column. The examples are for `log(dose):race=2`."""

    column: str  # the raw columns that it reads: `dose:race`
    test: str  # its row in tests.csv, which tests all columns of that name together
    # What that test's term multiplies: {`log(dose)`, `race`}. A term contains those whose factors
    # are among its own.
    factors: frozenset[str]
    level: str | None = None  # `2`; several are joined by colons
    reference: str | None = None  # `1`
    # Its numeric factors, which `per` may name: (`log(dose)`,). A raw column goes by its name.
    numbers: tuple[str, ...] = ()
    has_odds_ratio: bool = True  # not a power or a piece of a spline, nor a product with one
