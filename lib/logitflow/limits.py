"""The largest inputs that logitflow accepts. docs/limits.md lists them."""

from logitflow.errors import InputError

ROWS = 100_000_000
OBSERVATIONS = 999_999_999  # the sum of the counts; NumPy's sampler for folds ends here
COLUMNS = 20_000
TERMS = 20_000  # with a number for each row: powers, products and flags
ALL_TERMS = 1_000_000  # with the levels of the categories
FACTORED_TERMS = 20_000  # whose Hessian, 3.2 GB, can be factored, as a proof at λ = 0 requires
FORMULA_TERMS = 2_000  # such as a:b, each of which may have many columns
LEVELS = 100_000  # in one category column
CELLS = 10_000  # datasets x lambdas x solvers
FEATURE_BYTES = 64 * 10**9
OFFSET = 700  # in log odds, either way; the odds themselves overflow soon after
EFFECT_TERMS = 1_000  # in a table of effects, which refits the model for each of them
EFFECT_WORK = 10**11  # rows x terms² for such a table, if it has more than FEW_EFFECTS terms
FEW_EFFECTS = 100
MAGNITUDE = 1e150  # the square of a value must be finite


def check_rows(path: object, rows: int) -> None:
    if rows > ROWS:
        raise InputError(f"{path} has more than the limit of {ROWS:,} rows. Use a sample of them.")


def check_unpenalised(lam: float, terms: int) -> None:
    if lam == 0 and terms > FACTORED_TERMS:
        raise InputError(
            f"λ = 0 is limited to {FACTORED_TERMS:,} terms, and the model has {terms:,}. "
            "Use only λ above 0: take 0 out of `lambdas`."
        )


def beyond_effects(rows: int, terms: int) -> str | None:
    """Why a model is too large for odds ratios and their errors, if it is. It is still fitted."""
    most = min(EFFECT_TERMS, max(FEW_EFFECTS, int((EFFECT_WORK / rows) ** 0.5)))
    if terms <= most:
        return None
    return (
        f"the model has {terms:,} terms, and with {rows:,} rows the limit is {most:,}. Add an "
        "entry `like` this one with fewer `features`"
    )


def check_terms(terms: int) -> None:
    if terms > ALL_TERMS:
        raise InputError(
            f"the model would have {terms:,} terms, and the limit is {ALL_TERMS:,}. `exclude` a "
            "category with many levels."
        )


def check_feature_matrix(rows: int, terms: int) -> None:
    """Refuse a feature matrix past the limits, before any of it is allocated."""
    size = 8 * rows * terms
    if terms > TERMS or size > FEATURE_BYTES:
        raise InputError(
            f"the model would have {terms:,} terms, which take {size / 1e9:,.2f} GB of memory "
            f"for {rows:,} rows. The limits are {TERMS:,} terms and {FEATURE_BYTES / 1e9:.0f} GB: "
            "lower `degree` or use fewer `features`."
        )
