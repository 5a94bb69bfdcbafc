"""What a column's cells mean: numbers or categories, letter case, units, and rows of totals."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import points
from logitflow import InputError
from logitflow.data.dataset import load_dataset
from logitflow.data.spec import DataSpec
from logitflow.tables import delimited, text_file
from logitflow.tables.table import open_table


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.csv"


def with_column(path, values):
    points().assign(x=np.resize(values, 60)).to_csv(path, index=False)
    return path


def levels(path, values, **read):
    spec = DataSpec(str(with_column(path, values)), read, label="y")
    return load_dataset(spec).train.columns.levels[0]


@pytest.mark.parametrize(
    "end", ["3+", "3 +", ">2", ">= 3", "≥3", "3 or more", "more than 2", "3plus", "5more", "3-5"]
)
def test_a_count_with_an_open_end_is_a_category(path, end):
    assert levels(path, ["0", "1", "2"] * 19 + ["0", "1", end]) == ["0", "1", "2", end]


@pytest.mark.parametrize(("top", "end"), [(3, "more"), (2, "three or more"), (19, "20+")])
def test_other_open_ends(path, top, end):
    assert levels(path, [*map(str, range(top + 1)), end]) == [*map(str, range(top + 1)), end]


@pytest.mark.parametrize(
    ("values", "wrong"),
    [
        ([*range(59), "3+"], "3\\+"),
        ([at % 20 for at in range(59)] + ["3+"], "3\\+"),
        ([0, 1, 2] * 19 + [0, 1, "l"], "l"),
        ([*range(1000, 1059), "1O59"], "1O59"),
    ],
)
def test_a_slip_among_numbers_is_still_refused(path, values, wrong):
    with pytest.raises(InputError, match=f"line 61, column `x`: `{wrong}` is not a number"):
        load_dataset(DataSpec(str(with_column(path, values)), label="y", features=["x"]))


@pytest.mark.parametrize(
    "cells",
    [
        ["0.52", "1.7", "0.31", "2.4", "<0.1"],
        [*map(str, range(1000, 1020)), "about 1200", "ca. 1300", "USD 1500", "1200-1500"],
    ],
)
def test_measurements_with_vague_cells_stay_numbers(path, cells):
    path.write_text("x,y\n" + "".join(f"{cell},1\n" for cell in cells))
    assert open_table(path).numeric == {"x", "y"}


@pytest.mark.parametrize("form", ["AB {}", "C/D {}", "X{}", "{}B", "12-{}"])
@pytest.mark.parametrize("every", [3, 15])
def test_codes_that_are_mostly_digits_are_text(path, form, every):
    numbers = np.random.default_rng(0).integers(10_000, 400_000, 60)
    codes = [str(each) if at % every else form.format(each) for at, each in enumerate(numbers)]
    assert open_table(with_column(path, codes)).numeric == {"a", "b", "y"}


@pytest.mark.parametrize(
    ("values", "count"),
    [
        (["AA", "Aa", "aa"], 3),
        (["B/B", "B/b", "b/b", "NA"], 4),
        (["AaBb", "AABb", "aabb", "AAbb"], 4),
        (["RR", "rr"], 2),
        (["Male", "male", "MALE", "Female", "female"], 2),
        (["M", "m", "F", "f"], 2),
        (["S", "s", "M", "L", "XL", "xl"], 4),
        (["A", "a", "B", "O", "AB", "ab"], 4),
        (["NO", "No", "no", "Yes"], 2),
        (["NY", "ny", "Ny", "CA", "ca", "AA", "aa"], 3),
        (["iPhone", "iphone", "IPHONE", "Pixel"], 2),
        (["A"] * 29 + ["a"] + ["B"] * 30, 2),
    ],
)
def test_letter_case(path, values, count):
    assert len(levels(path, values)) == count


@pytest.mark.parametrize("values", [["A", "a", "B", "b"], ["mW", "MW", "kW"], ["AB", "Ab", "aB"]])
def test_letter_case_that_cannot_be_told_is_asked(path, values):
    with pytest.raises(InputError, match=r"`x`.*`read\.match_case`.*`read\.ignore_case`"):
        levels(path, values)
    assert levels(path, values, match_case=["x"]) == sorted(values)
    assert len(levels(path, values, ignore_case=["x"])) == len({each.lower() for each in values})


def scored(path, cells, unit):
    path.write_text("x|z\n" + "".join(f"{cell}|1.5\n" for cell in cells))
    table = open_table(path)
    table.expect_numbers(["x"], [unit])
    values = np.concatenate([table.numbers(batch, ["x"]) for batch in table.batches()])
    return values[:, 0].tolist(), table.unit("x")


@pytest.mark.parametrize(
    ("cells", "trained", "expected"),
    [
        (["25%", "0"], None, ([0.25, 0], "%")),
        (["25%", "0"], "%", ([0.25, 0], "%")),
        (["€5", "7 €"], None, ([5, 7], "€")),
        (["5", "$7"], "$", ([5, 7], "$")),
        (["1,200.5", "7"], "", ([1200.5, 7], "")),
    ],
)
def test_units(path, cells, trained, expected):
    assert scored(path, cells, trained) == expected


@pytest.mark.parametrize(("cell", "trained"), [("25%", ""), ("25", "%"), ("€25", "$"), ("$25", "")])
def test_a_number_written_unlike_the_training_data(path, cell, trained):
    with pytest.raises(InputError, match=r"line 3, column `x`: `.?25.?` is not written like"):
        scored(path, ["0", cell], trained)


@pytest.fixture(params=[False, True], ids=["one batch", "many"])
def batching(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(text_file, "CHUNK", 300)
        monkeypatch.setattr(delimited, "FIRST_CHUNK", (300, 300))


@pytest.mark.parametrize(("early", "late"), [("5%", "5"), ("5", "5%")])
def test_a_column_keeps_its_unit_to_the_end(path, batching, early, late):
    with pytest.raises(InputError, match="line 102"):
        scored(path, [early] * 100 + [late] * 90, None)


def test_an_open_end_that_is_sorted_last(path, batching):
    points(rows=300).assign(x=np.repeat(["0", "1", "2", "3+"], 75)).to_csv(path, index=False)
    rows = load_dataset(DataSpec(str(path), label="y")).train
    assert np.bincount(rows.columns.codes[:, 0]).tolist() == [75] * 4


def test_decimal_commas_hold_to_the_end(path, batching):
    path.write_text("x;y\n" + "1,5;0\n" * 200 + "1.234;1\n")
    assert load_dataset(DataSpec(str(path))).train.columns.numbers[-2:, 0].tolist() == [1.5, 1234]


def sales(rows=90):
    rng = np.random.default_rng(rows)
    return pd.DataFrame(
        {
            "shop": [f"s{at % 7}" for at in range(rows)],
            "items": rng.integers(1, 50, rows),
            "value": rng.gamma(3, 500, rows).round(2),
            "y": np.arange(rows) % 2,
        }
    )


def skipped(path):
    table = open_table(path)
    lines = np.concatenate([batch.lines for batch in table.batches()])
    assert not set(lines) & set(table.totals)
    return table.totals


@pytest.mark.parametrize(
    "foot",
    [
        "Total,{items},{value:.2f},{y}",
        "GRAND TOTAL:,{items},,",
        '合计,,"{value:,.2f}",',
        ",Sum,{value:.2f},",
        ",{items},{value:.2f},",
        "Total,99999,9999999,",
        "Total,,,",
        "Toplam,{items},{value:.2f},",
    ],
)
def test_a_row_of_totals_is_not_fitted(path, batching, foot):
    frame = sales()
    sums = {name: frame[name].sum() for name in ("items", "value", "y")}
    path.write_text(frame.to_csv(index=False) + ",,,\n" + foot.format(**sums) + "\n")
    assert skipped(path) == [93]
    dataset = load_dataset(DataSpec(str(path)))
    np.testing.assert_array_equal(dataset.train.columns.numbers, frame[["items", "value"]])
    assert "Skipped in t.csv, as totals: line 93." in dataset.description.notes


@pytest.mark.parametrize("rows", [4, 90])
def test_a_total_that_adds_in_the_total_above_it(path, rows):
    frame = sales(rows)
    sums = frame.iloc[:, 1:].sum()
    pd.concat([frame, pd.DataFrame([sums, 2 * sums]).assign(shop="Total")]).to_csv(
        path, index=False
    )
    assert skipped(path) == [rows + 2, rows + 3]


def test_subtotals_and_an_average(path):
    frame, parts = sales(30), []
    for name, part in frame.groupby(np.arange(30) // 10):
        parts += [part, part.iloc[:, 1:].sum().to_frame().T.assign(shop=f"Area {name} Total")]
    foot = frame.iloc[:, 1:].agg(["sum", "mean"]).round(2).assign(shop=["Total", "Average"])
    pd.concat([*parts, foot]).to_csv(path, index=False)
    assert skipped(path) == [12, 23, 34, 35, 36]


def test_summaries_and_a_remark_below_a_total(path):
    frame = sales(30)
    foot = frame.iloc[:, 1:].agg(["sum", "mean", "min", "max", "count"])
    foot = foot.assign(shop=["Total", "Moyenne", "Min", "Max", "Count"])
    text = pd.concat([frame, foot]).to_csv(index=False)
    path.write_text(text + "Source: the tills,,,\n")
    assert skipped(path) == [32, 33, 34, 35, 36, 37]
    path.write_text(text + "added later,3,20.5,1\n")
    assert skipped(path) == [32, 33, 34, 35, 36]


def test_a_total_above_its_rows(path):
    frame = sales(30)
    total = frame.iloc[:, 1:].agg(["sum"]).assign(shop="Total")
    pd.concat([total, frame])[frame.columns].to_csv(path, index=False)
    assert skipped(path) == [2]


@pytest.mark.parametrize("row", ["Average,41,", "Total,41,"])
@pytest.mark.parametrize("is_last", [False, True])
def test_a_rating_with_a_gap_is_data(path, row, is_last):
    rows = ["Good,30,2100", "Poor,52,1800", "Good,25,2500"]
    path.write_text("\n".join(["credit,age,pay", *([*rows, row] if is_last else [row, *rows])]))
    assert skipped(path) == []


def test_a_total_of_two_rows(path):
    path.write_text("name,share,amount\nfirst,25,4500\n,,\nsecond,30,2000\nTotal,55,6500\n")
    assert skipped(path) == [5]


@given(st.integers(3, 40), st.sampled_from([0.0, 0.1, 0.5]), st.sampled_from(["Total", "All"]))
def test_a_category_named_total_is_data(tmp_path_factory, rows, share, word):
    path, frame = tmp_path_factory.mktemp("totals") / "t.csv", sales(rows)
    frame.loc[np.random.default_rng(rows).random(rows) < share, "shop"] = word
    frame.loc[rows - 1, "shop"] = word
    frame.to_csv(path, index=False)
    assert skipped(path) == []
