"""What is measured of a sweep, as it is saved: metrics.json, validation.json, selection.json."""

from dataclasses import dataclass
from typing import Literal

from logitflow.records import Record
from logitflow.solvers.result import Status


@dataclass(frozen=True)
class Confusion:
    """Observations: whole numbers, unless they have sampling weights."""

    true_positive: int | float
    false_positive: int | float
    false_negative: int | float
    true_negative: int | float


@dataclass(frozen=True)
class Metrics:
    """None where undefined, such as precision when nothing is predicted positive."""

    accuracy: float
    log_loss: float
    auc: float | None
    majority_accuracy: float
    balanced_accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    brier: float
    average_precision: float | None
    confusion: Confusion


@dataclass(frozen=True)
class Interval:
    """Of 95%."""

    low: float
    high: float
    std_error: float


@dataclass(frozen=True)
class Reliability:
    """Of held-out rows. None where they are too few, or are ranked without a fault."""

    auc: Interval | None
    log_loss: Interval | None
    calibration_slope: float | None  # 1 is right; below it, the probabilities are too extreme
    calibration_intercept: float | None  # 0 is right; below it, they are too high
    units: int  # the independent draws: groups, or else observations


@dataclass(frozen=True)
class Curves:
    false_positive_rate: list[float]
    recall: list[float]
    precision: list[float]
    predicted_share: list[float]  # these two are the calibration curve
    observed_share: list[float]


@dataclass(frozen=True)
class Coefficients:
    terms: list[str]
    estimates: list[float]
    std_errors: list[float | None] | None
    df: float | None = None  # of Student's t, where the errors are a jackknife's


@dataclass(frozen=True)
class Inference:
    """The statistics of the whole fit, and a note on the errors or on what is lacking."""

    deviance: float | None = None
    null_deviance: float | None = None
    aic: float | None = None
    lr_statistic: float | None = None
    lr_df: int | None = None
    lr_p_value: float | None = None
    note: str | None = None


@dataclass(frozen=True)
class Origin:
    """The objective at θ = 0, where the course's exercises check it."""

    cost: float
    gradient: list[float]  # in the order of the coefficients


class Assessment(Record, frozen=True, kw_only=True):
    """metrics.json."""

    dataset: str
    lam: float
    l1_ratio: float
    solver: str
    status: Status
    note: str | None
    iterations: int
    cost: float
    at_zero: Origin
    threshold: float
    rows: int
    train: Metrics
    test: Metrics | None
    test_reliability: Reliability | None = None
    test_curves: Curves | None
    test_note: str | None
    probability_rms_difference: dict[str, float]  # from each earlier solver's fit
    inference: Inference
    units: str  # how to read a coefficient
    term_notes: list[str]
    coefficients: Coefficients
    # The learned map's coefficients cannot be read one by one. These are shown in their place.
    effect_sizes: dict[str, float] | None = None
    queries: dict[str, float]  # the probability of the positive class
    query_inputs: dict[str, dict[str, str | int | float | bool | None]]

    @property
    def is_learned(self) -> bool:
        return self.effect_sizes is not None


@dataclass(frozen=True)
class FoldScores(Metrics):
    fold: int
    status: Status
    terms: int  # of its model, besides the intercept


class Validation(Record, frozen=True, kw_only=True):
    """validation.json. With too few rows for any fold, it has only its note."""

    lam: float
    status: Status | None = None  # the worst fold's
    note: str | None
    metrics: Metrics | None = None
    reliability: Reliability | None = None
    sd: dict[str, float | None] | None = None  # over the folds, by metric
    folds: tuple[FoldScores, ...] = ()
    curves: Curves | None = None

    def standard_error(self, metric: str) -> float | None:
        sd = self.sd[metric] if self.sd else None
        return None if sd is None else sd / len(self.folds) ** 0.5


class Candidate(Record, frozen=True):
    lam: float
    cv_log_loss: float | None
    standard_error: float | None
    passed_over: str | None


class Selection(Record, frozen=True, kw_only=True):
    """selection.json. Where no fit qualifies, `lam` is None and `reason` says why."""

    lam: float | None = None
    solver: str | None = None
    lambda_1se: float | None = None
    at_edge: bool | None = None
    cv_log_loss: float | None = None
    test: Metrics | None = None
    reason: str | None = None
    criterion: Literal["cv_log_loss", "config"] = "cv_log_loss"
    lambda_cv: float | None = None  # cross-validation's choice, which `choose` overrules
    notes: tuple[str, ...] = ()
    candidates: list[Candidate]
    caveat: str | None = None


@dataclass(frozen=True)
class Difference:
    """A row of comparison.csv, and what its wording needs."""

    dataset: str
    versus: str
    metric: str
    difference: float
    std_error: float | None
    value: float
    versus_value: float
    units: int  # the independent draws behind the error: groups, or else observations


@dataclass(frozen=True)
class Pairing:
    differences: list[Difference]
    unpaired: list[tuple[str, str]]  # entries of one table and label whose rows or folds differ
    maps: dict[str, str]  # each entry's feature map
