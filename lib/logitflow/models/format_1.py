"""model.json as logitflow 0.1.0 wrote it, and its migration."""

from dataclasses import dataclass

import msgspec

from logitflow.models.saved import FORMAT_VERSION, Common, SavedModel
from logitflow.terms.category import Category
from logitflow.terms.encoder import Encoder
from logitflow.terms.numbers import Number
from logitflow.terms.powers import Powers


@dataclass(frozen=True)
class NumberColumn:
    name: str
    fill: float | None
    mean: float
    scale: float


@dataclass(frozen=True)
class CategoryColumn:
    name: str
    reference: str
    levels: list[str]


@dataclass(frozen=True)
class Encoding:
    numeric: list[NumberColumn]
    categorical: list[CategoryColumn]
    degree: int


class Format1(Common, frozen=True, kw_only=True):
    encoder: Encoding

    def migrated(self) -> SavedModel:
        """It treated every numeric column alike, and ignored the letter case of every level."""
        old = self.encoder
        numbers = [Number(n.name, "many", n.fill, n.mean, n.scale) for n in old.numeric]
        categories = [Category(c.name, c.reference, c.levels, None, False) for c in old.categorical]
        # Through its plain form, so that the bounds on the new fields are checked too.
        powers = msgspec.convert(msgspec.to_builtins(Powers(numbers, old.degree)), Powers)
        encoder = Encoder(
            powers.numeric,
            [each.column for each in categories],
            [powers, *categories] if numbers else [*categories],
        )
        fields = msgspec.structs.asdict(self)
        fields.update(format_version=FORMAT_VERSION, units=[None] * len(numbers), encoder=encoder)
        return SavedModel(**fields)
