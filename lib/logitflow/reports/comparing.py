"""Which of two entries predicts or fits better, in plain words."""

from collections.abc import Sequence

from logitflow import rounding
from logitflow.evaluation.records import Difference, Pairing
from logitflow.inference.records import NestedTest
from logitflow.inference.wald import reach_of
from logitflow.names import counted
from logitflow.reports.odds import p_is

WORTHWHILE = 0.01  # of the log loss; on a large table, far less than this is beyond chance


def _is_clear(found: Difference) -> bool:
    """Does its 95% interval leave out 0?"""
    if found.std_error is None or abs(found.difference) < 1e-9:
        return False
    return bool(abs(found.difference) > reach_of(found.units - 1) * found.std_error)


def _loss(found: Difference, name: str) -> float:
    return found.value if name == found.dataset else found.versus_value


def _figures(found: Difference, name: str, other: str) -> str:
    error = "unknown" if found.std_error is None else f"{found.std_error:.2g}"
    ours, theirs = (rounding.loss(_loss(found, each)) for each in (name, other))
    return f"{ours} against {theirs} (the difference's standard error is {error})"


def _about_curves(found: Difference, learned: str, plain: str) -> str:
    gain = 1 - _loss(found, learned) / (_loss(found, plain) or 1.0)
    simpler = f"Use `{plain}`, which is simpler"
    if not _is_clear(found):
        return f"The curves show no clear gain: `{learned}` is level with `{plain}`. {simpler}."
    if gain < 0:
        return f"The curves are not worth it: `{learned}` predicts worse. {simpler}."
    if gain < WORTHWHILE:
        return f"The curves are barely worth it: `{learned}` gains under 1%. {simpler}."
    return f"The curves are worth it: `{learned}` has {gain:.0%} less log loss than `{plain}`."


def _verdict(found: Difference, test: Difference | None, maps: dict[str, str]) -> str:
    names = [found.dataset, found.versus]
    if [maps[name] for name in names].count("learned") == 1:
        name, other = sorted(names, key=lambda each: maps[each] != "learned")
        verdict = _about_curves(found, name, other)
    else:
        name, other = sorted(names, key=lambda each: _loss(found, each))
        relation = "predicts better than" if _is_clear(found) else "is level with"
        verdict = f"`{name}` {relation} `{other}`."
    on_test = f"; on the test rows, {_figures(test, name, other)}" if test else ""
    figures = _figures(found, name, other)
    return f"{verdict} The cross-validated log loss of `{name}` is {figures}{on_test}."


def _paired_verdicts(pairing: Pairing) -> dict[frozenset[str], str]:
    """A paragraph for each entry against the first that it is compared with."""
    by_key = {(each.dataset, each.versus, each.metric): each for each in pairing.differences}
    firsts: dict[str, Difference] = {}
    for each in pairing.differences:
        if each.metric == "cv_log_loss":
            firsts.setdefault(each.versus, each)
    return {
        frozenset((each.dataset, each.versus)): _verdict(
            each, by_key.get((each.dataset, each.versus, "test_log_loss")), pairing.maps
        )
        for each in firsts.values()
    }


def _unpaired(name: str, other: str) -> str:
    return (
        f"`{name}` and `{other}` were cross-validated on different rows or folds, so those scores "
        "are not compared. See whether they differ in `missing`, `group`, `count`, `weight`, "
        "`folds`, `seed` or their test rows."
    )


_TESTS = {
    "likelihood ratio": "likelihood-ratio test",
    "firth": "likelihood-ratio test with Firth's penalty",
    "robust": "Wald test with robust errors",
    "jackknife": "Wald test with jackknife errors",
}


def _nested_verdict(test: NestedTest) -> str:
    larger, smaller = f"`{test.dataset}`", f"`{test.versus}`"
    if test.method is None or test.p_value is None:
        return f"{larger} against {smaller}. {test.note}"
    if test.p_value < 0.05:
        finding = f"{larger} fits better than {smaller}, beyond chance"
    else:
        finding = f"What {larger} adds to {smaller} may be chance"
    return (
        f"{finding}: {p_is(test.p_value)} in a {_TESTS[test.method]} (χ² = {test.statistic:.2f} "
        f"for {counted(test.df or 0, 'more coefficient')}, without λ)."
    )


def verdicts(pairing: Pairing | None, nested: Sequence[NestedTest] = ()) -> list[str]:
    """A paragraph for each pair of entries. Those with a finding come first."""
    paragraphs = _paired_verdicts(pairing) if pairing else {}

    def add(name: str, other: str, text: str) -> None:
        pair = frozenset((name, other))
        paragraphs[pair] = f"{paragraphs.get(pair, '')} {text}".lstrip()

    for test in sorted(nested, key=lambda each: each.p_value is None):
        add(test.dataset, test.versus, _nested_verdict(test))
    for name, other in pairing.unpaired if pairing else []:
        add(name, other, _unpaired(name, other))
    return list(paragraphs.values())
