import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from helpers import customers, points
from logitflow import InputError, limits
from logitflow.data.dataset import load_dataset
from logitflow.data.spec import DataSpec
from logitflow.tables import delimited, text_file
from logitflow.tables.table import open_table

TABLE = customers(rows=40).drop(columns="joined")
CLEAN = TABLE.to_csv(index=False)
HEAD, *BODY = CLEAN.splitlines()


def read(path, content, **settings):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_dataset(DataSpec(str(path), **settings))


def assert_is_the_table(dataset):
    rows = dataset.train
    np.testing.assert_array_equal(rows.columns.numbers, TABLE[["age", "spend"]])
    assert [
        rows.columns.levels[0][code].lower() for code in rows.columns.codes[:, 0]
    ] == TABLE.plan.tolist()
    assert rows.positive.tolist() == (TABLE.churned == "yes").tolist()
    assert rows.row.tolist() == list(range(1, 41))


def binary(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def with_spend(form, **options):
    return TABLE.assign(spend=TABLE.spend.map(form, na_action="ignore")).to_csv(
        index=False, **options
    )


FORMS = {
    "clean": CLEAN,
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "pipes": TABLE.to_csv(index=False, sep="|"),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "thousands": with_spend("{:,.2f}".format),
    "German thousands": with_spend(
        lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")), sep=";"
    ),
    "aligned": TABLE.to_string(index=False),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Churn report, 2026\n\n" + CLEAN,
    "padded title": "Churn report,,,,\nRows:,40,,,\n,,,,\n" + CLEAN,
    "separator line": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "empty rows": "\n".join(["", HEAD, "", *BODY[:9], ",,,,", "  ", *BODY[9:], "", ""]),
    "comments": "\n".join(
        ["# made by hand", HEAD, *BODY[:9], "# a, b, c, d, e", "#later", *BODY[9:]]
    ),
    "a row of units": "\n".join([HEAD, ",(years),EUR,,", *BODY]),
    "a sign and a dash as units": "\n".join([HEAD, ",-,$,,", *BODY]),
    "dashes as units": "\n".join([HEAD, "-,-,-,-,-", *BODY]),
    "a footer": CLEAN + "\nSource: CRM export\n\x1a",
    "an index column": TABLE.to_csv(),
    "a printed DataFrame": TABLE.to_string(),
    "ids with a hash and a space": CLEAN.replace("A00", "# 00"),
    "ids with a hash": CLEAN.replace("A00", "#00"),
    "stray spaces": CLEAN.replace(",", " , "),
    "a separator at each end": CLEAN.replace("\n", ",\n"),
    "letter case": "\n".join(
        [HEAD.upper(), *(line.upper() if at % 3 else line for at, line in enumerate(BODY))]
    ),
    "NA": TABLE.to_csv(index=False, na_rep="N/A"),
    "gzip": gzip.compress(CLEAN.encode()),
    "Parquet": binary(TABLE.to_parquet),
    "xlsx": binary(lambda file: TABLE.to_excel(file, index=False)),
    "xlsx from C4": binary(lambda file: TABLE.to_excel(file, index=False, startrow=3, startcol=2)),
}


@pytest.mark.parametrize("chunk", [200, None])
@pytest.mark.parametrize("label", ["churned", None])
@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it(tmp_path, monkeypatch, form, label, chunk):
    if chunk:
        monkeypatch.setattr(text_file, "CHUNK", chunk)
        monkeypatch.setattr(delimited, "FIRST_CHUNK", (2 * chunk, 2 * chunk))
    assert_is_the_table(
        read(tmp_path / "table", FORMS[form], label=label, id="invoice", missing="impute")
    )


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Город", "Москва", "Казань"]),
        ("gb18030", ["性别", "男", "女"]),
        ("cp1252", ["city", "Besançon", "Orléans"]),
        ("cp1252", ["name", "José", "Müller"]),
        ("cp1253", ["Πόλη κατοικίας", "Θεσσαλονίκη", "Αλεξανδρούπολη"]),
        ("big5", ["城市", "臺北", "高雄"]),
        ("utf-16-le", ["城市", "北京", "é"]),
    ],
)
def test_encodings(tmp_path, encoding, words):
    frame = points().assign(**{words[0]: words[1:] * 30})
    feature = read(
        tmp_path / "t.csv", frame.to_csv(index=False).encode(encoding), label="y"
    ).description.features[2]
    assert (feature.name, set(feature.levels)) == (words[0], set(words[1:]))


def test_accents_that_first_come_far_down_a_file(tmp_path):
    text = "x,town,y\n" + "1.5,Paris,0\n2.5,Lyon,1\n" * 60_000 + "1,Besançon,0\n2,Orléans,1\n"
    about = read(tmp_path / "t.csv", text.encode("cp1252")).description
    assert about.levels == [["Besançon", "Lyon", "Orléans", "Paris"]]
    assert about.read["encoding"] == "cp1252"


@given(
    st.lists(st.tuples(st.floats(-1e12, 1e12), st.floats(-1, 1)), min_size=3, max_size=12),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", "."), (" ", "."), ("|", ".")]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
)
def test_numbers_come_back_bit_for_bit(tmp_path_factory, rows, dialect, line_end, encoding, header):
    frame = pd.DataFrame([(0.5, 0.25), *rows], columns=["a", "b"]).assign(y=1)
    text = frame.to_csv(
        sep=dialect[0], decimal=dialect[1], lineterminator=line_end, header=header, index=False
    )
    path = tmp_path_factory.mktemp("numbers") / "t.txt"
    path.write_bytes(text.encode(encoding))
    table = open_table(path)
    assert table.has_header == header
    np.testing.assert_array_equal(table.numbers(table.head, table.columns), frame)


@given(st.lists(st.text(',;"\n #aé', min_size=1).filter(str.strip), min_size=1, max_size=8))
def test_quoted_text_comes_back(tmp_path_factory, notes):
    frame = pd.DataFrame({"x": np.arange(20) + 0.5, "note": (notes * 20)[:20], "y": 1})
    path = tmp_path_factory.mktemp("text") / "t.csv"
    frame.to_csv(path, index=False)
    table = open_table(path)
    assert table.column(table.head, "note").text() == frame.note.str.strip().tolist()


@pytest.mark.parametrize(
    ("cells", "values"),
    [("5%;12,5%", [0.05, 0.125]), ("(1,5);−2,25", [-1.5, -2.25]), ("１．５;2.5", [1.5, 2.5])],
)
def test_formatted_numbers(tmp_path, cells, values):
    text = "x;y\n" + "".join(f"{cell};{at}\n" for at, cell in enumerate(cells.split(";")))
    assert read(tmp_path / "t.csv", text).train.columns.numbers[:, 0].tolist() == values


@pytest.mark.parametrize(
    ("content", "message", "settings"),
    [
        ("x;y\n1.234;0\n2.500;1\n", "line 2.*`read.decimal`", {"decimal": ","}),
        ('x,y\n"1,234",0\n"2,500",1\n', "line 2.*`read.decimal`", {"decimal": "."}),
        ("x\ty\n903\t0\n1.202\t1\n", "line 3.*`read.decimal`", {"decimal": ","}),
        ("smoker,sex,sick\nsmoker,m,yes\nno,f,no\n", "`read.header`", {"header": True}),
        ("0,1,2\n1.5,2.5,0\n2.5,1.5,1\n", "`read.header`", {"header": True}),
        (
            "x,c,y\n1.5,naïve,0\n2.5,b,1\n".encode("cp1252"),
            "`read.encoding`",
            {"encoding": "cp1252"},
        ),
    ],
)
def test_doubt_names_the_key_that_settles_it(tmp_path, content, message, settings):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv", content)
    assert len(read(tmp_path / "t.csv", content, read=settings).train) == 2


def test_a_workbook_with_two_tables(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        points().to_excel(book, sheet_name="Old", index=False)
        TABLE.to_excel(book, sheet_name="New", index=False)
    with pytest.raises(InputError, match=r"Old, New.*`read\.sheet`"):
        load_dataset(DataSpec(str(tmp_path / "t.xlsx")))
    assert_is_the_table(
        load_dataset(
            DataSpec(str(tmp_path / "t.xlsx"), {"sheet": "new"}, id="invoice", missing="impute")
        )
    )


@pytest.mark.parametrize("line", [30, 150_000])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1.5,2.O,1", ", column `b`: `2.O` is not a number"),
        ("1.5,2.5x,1", ", column `b`"),
        ('1.5,"2,5",1', ", column `b`"),
        ("inf,1,1", ", column `a`"),
        ("1.5,1", ": 2 cells"),
        ("1.5,2,5,1", ": 4 cells"),
        ('1.5,"2,1', ": a quote never closes"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(tmp_path, line, row, message):
    lines = ["Title", "", "a,b,y", *["0.25,1.75,0", "1.25,0.75,1"] * (line // 2 + 20)]
    lines[line - 1] = row
    with pytest.raises(InputError, match=f"t.csv, line {line}{message}"):
        read(tmp_path / "t.csv", "\n".join(lines))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b,y\n", "no data"),
        (gzip.compress(CLEAN.encode())[:-20], "damaged"),
        (b"PAR1junk", "Parquet"),
        (b"PK\x03\x04junk", "workbook"),
        (bytes(range(256)) * 9, "not a table"),
    ],
)
def test_a_broken_file(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv", content)


def test_limits_on_rows_and_columns(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="20,001 columns"):
        read(tmp_path / "t.csv", ("1.5," * 20_000 + "1\n") * 2)
    monkeypatch.setattr(limits, "ROWS", 20)
    with pytest.raises(InputError, match="limit of 20 rows"):
        read(tmp_path / "t.csv", CLEAN)


@pytest.mark.parametrize(
    "text",
    [
        "red,u,no\n" * 20 + "blue,v,yes\n" * 40,
        "?,basic,yes\n" + "1.5,basic,no\n2.5,pro,yes\n" * 29 + "1,pro,no\n",
        ",,pro,yes\n" + "1.5,3,basic,no\n2.5,4,pro,yes\n" * 29 + "1,2,pro,no\n",
    ],
)
def test_the_first_row_of_a_headerless_file_is_kept(tmp_path, text):
    assert len(read(tmp_path / "t.csv", text, missing="impute").train) == 60


@pytest.mark.parametrize(
    ("first", "rows"), [(",-", 3), (",$", 3), (",-\n,-", 4), ("-,-", 4), ("-,", 4), ("+,-", 4)]
)
def test_a_dash_under_the_header_is_no_unit_unless_it_is_a_category(tmp_path, first, rows):
    (tmp_path / "t.csv").write_text(f"rhesus,cost\n{first}\n+,41\n-,52\n-,30\n")
    assert len(open_table(tmp_path / "t.csv").head.lines) == rows


def test_a_quoted_gap_in_a_single_column_is_a_row(tmp_path):
    (tmp_path / "t.csv").write_text('age\n40\n\n""\n60\n')
    table = open_table(tmp_path / "t.csv")
    np.testing.assert_array_equal(table.numbers(table.head, ["age"]), [[40], [np.nan], [60]])


def test_cells_merged_down_a_column(tmp_path):
    frame = points().assign(site=["A"] * 30 + ["B"] * 30)
    frame.set_index(["site", "a"]).to_excel(tmp_path / "t.xlsx", startcol=1, startrow=2)
    features = load_dataset(DataSpec(str(tmp_path / "t.xlsx"))).description.features
    assert features[2].levels == {"A": 30, "B": 30}


def test_a_damaged_page_of_a_parquet_file(tmp_path):
    content = FORMS["Parquet"]
    with pytest.raises(InputError, match="not a readable Parquet"):
        read(tmp_path / "t", content[:10] + bytes(300) + content[310:])


@pytest.mark.parametrize("mark", ",;\t|")
@pytest.mark.parametrize("label", ["01", ("no", "yes")])
@pytest.mark.parametrize(
    "bands", [["18 to 24", "25 to 44"], ["18 - 24", "65 and over"], ["Group 1", "Group 2"]]
)
def test_blanks_within_cells_are_not_separators(tmp_path, mark, label, bands):
    rows = [[bands[at % 3 % 2], label[at % 2]] for at in range(30)]
    (tmp_path / "t").write_text("".join(mark.join(row) + "\n" for row in rows))
    table = open_table(tmp_path / "t")
    assert list(map(list, zip(*(each.text() for each in table.head.cells), strict=True))) == rows


@pytest.mark.parametrize("row", ["1,5 2,25 {}", "red 1,5 {}", "1,5 {}"])
def test_decimal_commas_between_blanks(tmp_path, row):
    (tmp_path / "t").write_text("".join(row.format(at % 2) + "\n" for at in range(9)))
    assert open_table(tmp_path / "t").how["delimiter"] == "whitespace"


@pytest.mark.parametrize("at", [0, 30, 59])
@pytest.mark.parametrize("note", ["x" * 140_000, 'a, "b"\n' * 20_000], ids=["plain", "lines"])
def test_a_very_long_cell(tmp_path, at, note):
    frame = points().assign(note="short")
    frame.loc[at, "note"] = note
    dataset = read(tmp_path / "t.csv", frame.to_csv(index=False), label="y", exclude=["note"])
    np.testing.assert_array_equal(dataset.train.columns.numbers, frame[["a", "b"]])


@pytest.mark.parametrize("cell", ["5'10\"", 'the "best" one', "x^2"])
def test_a_cell_that_only_looks_special(tmp_path, cell):
    (tmp_path / "t.csv").write_text("c,x\n" + f"{cell},1.5\n" * 4)
    table = open_table(tmp_path / "t.csv")
    assert table.column(table.head, "c").text() == [cell] * 4


def test_a_short_row_beside_a_quoted_separator(tmp_path):
    with pytest.raises(InputError, match="line 5: 2 cells"):
        read(tmp_path / "t.csv", 'c,x,y\n"a,b",1,0\nc,2,1\nc,3,0\nc,4\nc,5,1\nc,6,1\n')


def test_terminal_codes_are_written_out(tmp_path):
    code = "\x1b]0;title\x07\x9b2J"
    frame = points().assign(**{f"c{code}": [f"u{code}", "v"] * 30})
    frame["y"] = frame.y.map({0: f"no{code}", 1: "yes"})
    dataset = read(tmp_path / "t.csv", frame.to_csv(index=False), label="y", positive="yes")
    shown = [dataset.description.label.negative, dataset.description.features[2].name]
    with pytest.raises(InputError) as error:
        read(tmp_path / "t.csv", f"x,y\n1,0\n2,1\n3,0\n4{code},1\n")
    for text in [*shown, dataset.train.columns.levels[0][0], str(error.value)]:
        assert text.isprintable()
        assert r"\x1b]0;title\x07\x9b2J" in text


@given(
    st.sampled_from(
        [
            ("cp1251", "Пол муж жен да нет Москва Казань м ж доход"),
            ("cp1252", "Größe Köln São Müller café año €"),
            ("cp1250", "Łódź Kraków Plzeň muž žena Győr"),
            ("gb18030", "性别 男 女 北京 是 否"),
            ("cp1252", "Begoña_Aragón Gárate Hernández Báez Olivé"),
            ("cp1254", "Erdoğan Şafak Muğla Yücel"),
            ("cp1255", "חיפה ירושלים כן"),
        ]
    ).flatmap(lambda case: st.tuples(st.just(case[0]), st.permutations(case[1].split()))),
    st.integers(1, 4),
)
def test_an_encoding_is_right_or_asked_for(tmp_path_factory, case, count):
    encoding, words = case[0], case[1][:count] * 12
    path = tmp_path_factory.mktemp("encoding") / "t.csv"
    frame = pd.DataFrame({"x": 1.5, "c": words, "job": "teacher in the secondary school"})
    path.write_bytes(frame.to_csv(index=False).encode(encoding))
    assume("\ufffd" in path.read_text("utf-8", "replace"))  # 女 alone is also Ů in UTF-8
    try:
        table = open_table(path)
    except InputError as error:
        assert "`read.encoding`" in str(error)
    else:
        assert table.column(table.head, "c").text() == words
