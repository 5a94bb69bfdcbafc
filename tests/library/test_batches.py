"""A row's score does not depend on the rows that it is scored with."""

import numpy as np
import pandas as pd
import pytest

from databases import shop, shop_model
from logitflow import InputError
from logitflow.runtime import running
from logitflow.tables import columnar


def test_a_row_has_the_same_bits_among_whole_numbers_as_among_others():
    new = shop(1, 2000)[0].assign(age=np.arange(2000) % 120 - 10.0)
    whole = shop_model("curves").score(new).probability
    for other in (30.5, np.nan):
        mixed = new.assign(age=new.age.where(new.index < 1999, other))
        scored = shop_model("curves").score(mixed).probability
        assert scored[:-1].equals(whole[:-1]) and scored[1999] != whole[1999]


@pytest.mark.parametrize("threads", [1, 2])
def test_batches_keep_their_order_and_their_errors(monkeypatch, threads):
    model, new = shop_model("curves"), shop(1, 1000)[0]
    at_once = model.score(new)
    monkeypatch.setattr(columnar, "BATCH_CELLS", 200)
    with running(threads):
        pd.testing.assert_frame_equal(model.score(new), at_once)
        with pytest.raises(InputError, match="row 901"):
            model.score(new.assign(x=new.x.where(new.index != 900, np.inf)))
