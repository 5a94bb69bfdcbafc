"""model.json: a fit with all that is needed to score a raw row."""

from typing import Annotated, Literal

from msgspec import Meta, field

from logitflow.data.labels import Classes
from logitflow.data.profile import Profile
from logitflow.records import Record
from logitflow.solvers.result import Status
from logitflow.tables.cells import SIGNS
from logitflow.terms.encoder import Encoder

FORMAT_VERSION = 2
Count = Annotated[int, Meta(ge=0)]
Amount = Annotated[float, Meta(ge=0)]


class Versioned(Record, frozen=True):
    format_version: Annotated[int, Meta(ge=1)]


class Common(Versioned, frozen=True, kw_only=True):
    """The keys that every format has."""

    lam: Amount
    l1_ratio: Annotated[float, Meta(ge=0, le=1)] = 0.0
    solver: str
    status: Status
    note: str | None
    cost: Amount
    gap: float | None = None
    iterations: Count = 0
    factorisations: Count = 0
    method: str = ""
    separation: Literal["complete", "partial"] | None = None
    separating_terms: tuple[str, ...] = ()
    redundant_terms: tuple[str, ...] = ()
    terms: list[str]
    theta: list[float]
    threshold: Annotated[float, Meta(ge=0, le=1)]
    label: Classes
    id: str | None
    headerless_columns: list[str] | None  # the training file's layout, if it had no header
    ranges: list[tuple[float, float]]  # of each numeric column in training


class SavedModel(Common, frozen=True, kw_only=True):
    units: list[str | None]  # how each numeric column was written: "", "%", "$"; None if unknown
    encoder: Encoder
    means: list[float] | None = None  # of each term in training. Format 1 did not keep them
    offset: str | None = None  # the column that is added to the log odds as it stands
    trials: str | None = None  # if there is one, the label's column counts successes out of it
    # Of each column's levels in training, where SQL's lower and trim would not tidy them.
    spellings: dict[str, list[str]] = field(default_factory=dict)
    # Scoring needs none of these four. They serve to judge new rows.
    count: str | None = None
    weight: str | None = None
    positives: list[str] | None = None  # the positive labels, if all others are negative
    profile: Profile | None = None

    def __post_init__(self) -> None:
        if len(self.theta) != self.encoder.size:
            raise ValueError(
                f"`theta` has {len(self.theta)} entries, but the encoder gives {self.encoder.size}"
            )
        if self.means is not None and len(self.means) != len(self.theta):
            raise ValueError("`means` needs an entry for each term")
        if self.terms != self.encoder.names:
            raise ValueError("`terms` are not those of the encoder")
        if not set(self.redundant_terms) <= set(self.terms):
            raise ValueError("a redundant term is not among `terms`")
        if not len(self.ranges) == len(self.units) == len(self.encoder.numeric):
            raise ValueError("`ranges` and `units` need an entry for each numeric column")
        if not set(self.units) <= {None, "", *SIGNS}:
            raise ValueError(f"each of `units` must be empty, null or one of {' '.join(SIGNS)}")
        if self.profile and (len(self.profile.numbers), len(self.profile.categories)) != (
            len(self.encoder.numeric),
            len(self.encoder.categorical),
        ):
            raise ValueError("`profile` needs an entry for each column")
        if self.encoder.vocabulary.keys() != set(self.encoder.categorical):
            raise ValueError("each category column needs a term that has all its levels")
        if any(low > high for low, high in self.ranges):
            raise ValueError("one of `ranges` ends before it starts")
        if self.label.positive == self.label.negative:
            raise ValueError("`label` has the same value for both classes")
