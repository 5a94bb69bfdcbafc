"""How often the 95% intervals of held-out scores cover what the model scores on all rows."""

import numpy as np
import pytest
from scipy.special import expit, log_expit
from sklearn.metrics import roc_auc_score

from logitflow.evaluation.held_out import Scored
from logitflow.evaluation.reliability import reliability

REPEATS = 2_000  # a coverage of 95% is then measured to ±1%


def draw(rng, rows, shift=0.0, group_size=1, skew=0.0, folds=1):
    """Groups share a part of their score, and something that the score misses."""
    group = np.arange(rows) // group_size
    seen, unseen = rng.normal(size=(2, group[-1] + 1))[:, group]
    log_odds = shift + seen + 0.7 * rng.normal(size=rows)
    positive = rng.random(rows) < expit(log_odds + 0.8 * unseen)
    return Scored(
        np.arange(rows),
        group * folds // (group[-1] + 1),
        positive,
        log_odds,
        log_odds >= 0,
        weight=np.exp(skew * rng.normal(size=rows) + 0.3 * positive) if skew else None,
        group=group if group_size > 1 else None,
    )


CASES = {
    "500 rows": {"rows": 500},
    "500 rows in 5 folds": {"rows": 500, "folds": 5},
    "60 rows": {"rows": 60},
    "about 30 positives in 2,000 rows": {"rows": 2_000, "shift": -5.2},
    "20 groups": {"rows": 400, "group_size": 20},
    "100 groups in 5 folds": {"rows": 1_000, "group_size": 10, "folds": 5},
    "skewed weights": {"rows": 500, "skew": 1.0},
}


@pytest.mark.parametrize("case", CASES)
def test_coverage(case):
    rng, keys = np.random.default_rng(0), CASES[case]
    everyone = draw(rng, **keys | {"rows": 2_000_000, "group_size": 1})
    y, z, weights = everyone.positive, everyone.log_odds, everyone.weight
    truths = {
        "auc": roc_auc_score(y, z, sample_weight=weights),
        "log_loss": np.average(-log_expit(np.where(y, z, -z)), weights=weights),
    }
    found = [reliability(draw(rng, **keys)) for _ in range(REPEATS)]
    coverage = {
        name: np.mean([each.low <= truth <= each.high for each in (vars(f)[name] for f in found)])
        for name, truth in truths.items()
    }
    print(case, coverage)
    assert all(0.93 <= each <= 0.97 for each in coverage.values()), coverage
