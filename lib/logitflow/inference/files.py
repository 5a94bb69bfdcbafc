"""The rows of effects.csv and tests.csv. A table that has none gets one row, with the reason."""

from typing import Any, NamedTuple

from msgspec import structs

from logitflow.inference.records import EffectTable, Estimate, JointTest


class EffectRow(NamedTuple):
    term: str | None = None
    column: str | None = None
    level: str | None = None
    reference: str | None = None
    per: float | None = None
    estimate: float | None = None
    std_error: float | None = None
    odds_ratio: float | None = None
    odds_ratio_low: float | None = None
    odds_ratio_high: float | None = None
    p_value: float | None = None
    method: str | None = None
    note: str | None = None


def _row(found: Estimate) -> EffectRow:
    ratio, low, high = found.odds_ratios()
    per = int(found.per) if found.per and found.per.is_integer() else found.per
    shared = {name: getattr(found, name, None) for name in EffectRow._fields}
    return EffectRow(**shared)._replace(
        per=per, odds_ratio=ratio, odds_ratio_low=low, odds_ratio_high=high
    )


def effect_rows(table: EffectTable) -> list[EffectRow]:
    return list(map(_row, table.estimates)) or [EffectRow(note=" ".join(table.notes))]


def joint_test_rows(table: EffectTable) -> list[dict[str, Any]]:
    empty = dict.fromkeys(JointTest.__struct_fields__) | {"note": " ".join(table.notes)}
    return list(map(structs.asdict, table.tests)) or [empty]
