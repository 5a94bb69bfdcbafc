"""Tables in memory give what the same cells give in a file."""

import json
import multiprocessing

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_saved_models import FORMAT_1

from logitflow import InputError, load_model
from logitflow.data.columns import Coder
from logitflow.tables.columnar import in_memory
from logitflow.tables.source import ReadOptions
from logitflow.tables.table import Table, open_table


def table_of(frame):
    return Table(in_memory(frame), ReadOptions())


def outcome(table):
    coder = Coder()
    coder.add(table.column(table.head, "x"))
    codes, levels = coder.finish()
    try:
        numbers = str(table.numbers(table.head, ["x"]).tolist())
    except InputError as error:
        numbers = str(error).split("column", 1)[1]
    return "x" in table.numeric, [levels[code] for code in codes], numbers


CELL = st.one_of(
    st.text("0123.,-e%$ (５", max_size=6),
    st.sampled_from(["NA", "n/a", "nan", "inf", "Infinity", "1_0", "Yes", "yes", "3+", "1e400"]),
)


@given(st.lists(CELL, min_size=1, max_size=6))
def test_text_means_the_same_wherever_it_is_held(cells):
    frames = [{"x": cells}, pd.DataFrame({"x": cells}), pl.DataFrame({"x": cells})]
    first, *others = (outcome(table_of(frame)) for frame in frames)
    assert others == [first, first]


@pytest.mark.parametrize(
    ("values", "text", "numbers"),
    [
        (pd.array([1, None], "Int64"), ["1", ""], [1, np.nan]),
        (pd.array([True, None], "boolean"), ["true", ""], [1, np.nan]),
        (pd.array([0.5, None], "float64[pyarrow]"), ["0.5", ""], [0.5, np.nan]),
        (pd.Categorical([2, None]), ["2", ""], [2, np.nan]),
        (pd.array(["$1,200.5", None], "string"), ["$1,200.5", ""], [1200.5, np.nan]),
        (np.array([1.5, np.nan]), ["1.5", ""], [1.5, np.nan]),
        (np.array([1.5, pd.NA], object), ["1.5", ""], [1.5, np.nan]),
    ],
)
def test_the_types_of_pandas(values, text, numbers):
    table = table_of(pd.DataFrame({"x": values}, index=[7, 3]))
    assert table.column(table.head, "x").text() == text
    np.testing.assert_array_equal(table.numbers(table.head, ["x"])[:, 0], numbers)


@pytest.mark.parametrize("holder", [dict, pd.DataFrame, pl.DataFrame])
def test_a_column_of_lists_is_refused_only_if_it_is_used(holder):
    table = table_of(holder({"x": [1.5, 2.5], "tags": [[1, 2], [3, 4]]}))
    assert table.numeric == {"x"}
    with pytest.raises(InputError, match="column `tags` holds lists"):
        table.numbers(table.head, ["tags"])


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("holder", [dict, pd.DataFrame])
def test_a_forked_child_can_score_after_its_parent_has_read_a_file(tmp_path, holder):
    (tmp_path / "model.json").write_text(json.dumps(FORMAT_1))
    model = load_model(tmp_path / "model.json")
    rows = holder({"age": ["60", " 41.5", "20", "33"] * 20_000, "plan": ["pro", "Basic"] * 40_000})
    pd.DataFrame(rows).to_csv(tmp_path / "t.csv", index=False)
    list(open_table(tmp_path / "t.csv").batches())
    expected = model.predict_proba(rows)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(model.predict_proba(rows), expected)
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
