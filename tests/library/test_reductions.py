import numpy as np
import pytest

from logitflow.solvers.reductions import GramRowSpace, MergedTwins, OrthogonalRowSpace


@pytest.mark.parametrize("kind", [GramRowSpace, OrthogonalRowSpace, MergedTwins])
def test_a_start_keeps_its_scores_in_the_smaller_problem(kind):
    rng = np.random.default_rng(0)
    X, slopes = rng.normal(size=(8, 20))[:, np.r_[:20, 3, 3]], rng.normal(size=22)
    reduction = kind(X)
    smaller = reduction.shrink(slopes)
    assert len(smaller) < len(slopes)
    assert reduction.reduced @ smaller == pytest.approx(X @ slopes)
    assert X @ reduction.expand(smaller) == pytest.approx(X @ slopes)
