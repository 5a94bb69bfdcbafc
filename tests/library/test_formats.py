"""Parquet, workbooks, Stata and SAS, and the formats that are refused by name."""

import struct
from datetime import timedelta, timezone
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from helpers import points
from logitflow import InputError
from logitflow.data.dataset import load_dataset
from logitflow.data.spec import DataSpec
from logitflow.tables.table import open_table


def text(table, name):
    return table.column(table.head, name).text()


def assert_is_points(path, **settings):
    rows = load_dataset(DataSpec(str(path), **settings)).train
    np.testing.assert_allclose(rows.columns.numbers, points()[["a", "b"]], rtol=1e-14)
    assert rows.label.tolist() == points().y.tolist()


@pytest.mark.parametrize(
    "values",
    [
        pd.PeriodIndex(["2020-01", None, "2021-12"], freq="M"),
        pd.period_range("2020Q1", periods=3, freq="Q"),
        pd.IntervalIndex.from_breaks([0, 18, 65, 99]),
        pd.IntervalIndex.from_tuples([(0.5, 1.0), None, (1.0, 2.5)], closed="left"),
    ],
)
def test_periods_and_intervals_read_as_pandas_prints_them(tmp_path, values):
    pd.DataFrame({"x": values, "y": [0, 1, 0]}).to_parquet(tmp_path / "t")
    table = open_table(tmp_path / "t")
    assert text(table, "x") == ["" if pd.isna(each) else str(each) for each in values]
    assert table.numeric == {"y"}


def test_a_time_zone_that_is_an_offset(tmp_path, capfd):
    times = pd.date_range("2020", periods=60, tz=timezone(timedelta(hours=5, minutes=30)))
    points().assign(seen=times).to_parquet(tmp_path / "t")
    assert pd.to_datetime(text(open_table(tmp_path / "t"), "seen"), utc=True).equals(
        times.tz_convert("UTC")
    )
    assert_is_points(tmp_path / "t", exclude=["seen"])
    assert capfd.readouterr().err == ""


def test_an_index_is_not_the_default_label(tmp_path):
    points().set_index(pd.Index([f"c{n}" for n in range(60)], name="who")).to_parquet(
        tmp_path / "t"
    )
    assert open_table(tmp_path / "t").columns == ["who", "a", "b", "y"]
    assert_is_points(tmp_path / "t", exclude=["who"])
    points().set_index(np.arange(60) ** 2).to_parquet(tmp_path / "t")
    assert_is_points(tmp_path / "t")


@pytest.mark.parametrize("cell", [[1, 2], {"k": 1}])
@pytest.mark.parametrize("settings", [{}, {"categorical": ["tags"]}])
def test_cells_that_hold_several_values(tmp_path, cell, settings):
    points().assign(tags=[cell] * 60).to_parquet(tmp_path / "t")
    with pytest.raises(InputError, match=r"`tags` holds lists or records.*`exclude`"):
        load_dataset(DataSpec(str(tmp_path / "t"), label="y", **settings))
    assert_is_points(tmp_path / "t", exclude=["tags"])


def workbook():
    book = openpyxl.Workbook()
    for row in [list(points().columns), *points().to_numpy().tolist()]:
        book.active.append(row)
    return book


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(tmp_path, state):
    book = workbook()
    sheet = book.create_sheet("Lookups")
    for row in (["code", "value"], [1, 2], [3, 4]):
        sheet.append(row)
    sheet.sheet_state = state
    book.save(tmp_path / "t.xlsx")
    assert_is_points(tmp_path / "t.xlsx")
    spec = DataSpec(str(tmp_path / "t.xlsx"), {"sheet": "Lookups"})
    assert spec.open(spec.path).columns == ["code", "value"]


def with_stored_values(path, value):
    with ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with ZipFile(path, "w") as book:
        for name, content in parts.items():
            book.writestr(name, content.replace(b"<v />", value).replace(b"<v></v>", value))


@pytest.mark.parametrize("stored", [b"", b"<v></v>", b"<v>0</v>"])
@pytest.mark.parametrize("first", [2, 40])
def test_formulas_that_were_never_worked_out(tmp_path, stored, first):
    book, path = workbook(), tmp_path / "t.xlsx"
    book.active["D1"] = "twice"
    for row in range(2, 62):
        book.active[f"D{row}"] = f"=2*A{row}" if row >= first else row / 7
    book.save(path)
    with_stored_values(path, stored)
    with pytest.raises(InputError, match=f"`twice` has formulas with no stored value.* D{first},"):
        load_dataset(DataSpec(str(path), label="y"))
    assert_is_points(path, exclude=["twice"])


def test_formulas_with_values_and_a_total_without(tmp_path):
    book, path = workbook(), tmp_path / "t.xlsx"
    book.active.append(["Total", "=SUM(B2:B61)", "=SUM(C2:C61)"])
    book.save(path)
    assert_is_points(path)
    book = workbook()
    book.active["A2"] = "=1+1.5"
    book.save(path)
    with_stored_values(path, b"<v>2.5</v>")
    assert text(open_table(path), "a")[0] == "2.5"


def test_ods(tmp_path):
    def cell(value):
        if isinstance(value, str):
            words = f"<text:p>{value}</text:p>"
            return f'<table:table-cell office:value-type="string">{words}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in [list(points().columns), *points().to_numpy().tolist()]
    )
    with ZipFile(tmp_path / "t", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml",
            "<office:document-content><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert_is_points(tmp_path / "t")


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata(tmp_path, version):
    labels = {"race": {1: "white", 2: "black"}, "age": {99: "refused"}}
    frame = points().assign(race=[1, 2] * 30, age=range(40, 100))
    frame.to_stata(tmp_path / "t", write_index=False, version=version, value_labels=labels)
    assert_is_points(tmp_path / "t", exclude=["race", "age"])
    table = open_table(tmp_path / "t")
    assert text(table, "race")[:2] == ["white", "black"]
    with pytest.raises(InputError, match="row 60, column `age`: `refused` is not a number"):
        load_dataset(DataSpec(str(tmp_path / "t"), label="y", features=["age"]))


def transport_file(frame):
    """As in SAS's technical note TS-140."""

    def header(kind, digits="0" * 30):
        return f"HEADER RECORD*******{kind:8}HEADER RECORD!!!!!!!{digits}  ".encode()

    def ibm(value):
        if not value:
            return bytes(8)
        power = int(np.floor(np.log2(abs(value)) / 4)) + 1
        fraction = int(abs(value) / 16.0**power * 2**56)
        return bytes([128 * (value < 0) + 64 + power]) + fraction.to_bytes(7)

    def padded(content):
        return content + b" " * (-len(content) % 80)

    date = "01JAN20:00:00:00"
    names = b"".join(
        struct.pack(">hhhh8s68xl52x", 1, 0, 8, at + 1, name.ljust(8).encode(), 8 * at)
        for at, name in enumerate(frame)
    )
    parts = [
        header("LIBRARY"),
        f"{'SAS     SAS     SASLIB  9.4':64}{date}{date:80}".encode(),
        header("MEMBER", "000000000000000001600000000140"),
        header("DSCRPTR"),
        f"{'SAS     DATA    SASDATA 9.4':64}{date}{date:80}".encode(),
        header("NAMESTR", f"{frame.shape[1]:010}" + "0" * 20),
        names,
        header("OBS"),
        b"".join(map(ibm, frame.to_numpy().ravel().tolist())),
    ]
    return b"".join(map(padded, parts))


def test_sas_transport(tmp_path):
    (tmp_path / "t").write_bytes(transport_file(points()))
    assert_is_points(tmp_path / "t")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1 1:0.5 2:-1e-3\n0 1:2 2:0.25\n" * 9, "LIBSVM"),
        (b"# made up\n+1 3:1 17:1 \n-1 qid:2 4:1 # note\n-1\n+1 9:1\n", "LIBSVM"),
        (b"% about\n@RELATION t\n@attribute a numeric\n@data\n1,0\n2,1\n", "ARFF"),
        (b'{"a": 1, "y": 0}\n{"a": 2, "y": 1}\n', "JSON"),
        (b'[\n  {\n    "a": 1\n  }\n]', "JSON"),
        (b"<html><table><tr><td>1,2</td></tr></table></html>", "HTML"),
        (b"$FL2@(#) IBM SPSS", "SPSS"),
        (b"<stata_dta><header><release>118", "not a readable Stata"),
        (b"\x72\x02\x01\x00\x03", "not a readable Stata"),
        (bytes(12) + b"\xc2\xea\x81\x60" + bytes(400), "not a readable SAS"),
        (transport_file(points())[:500], "not a readable SAS"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_cannot_be_read_is_named(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        open_table(tmp_path / "t.csv")


def test_times_of_day_are_not_libsvm(tmp_path):
    (tmp_path / "t").write_text("y at\n1 12:30\n0 9:15\n1 23:59\n")
    assert open_table(tmp_path / "t").columns == ["y", "at"]
