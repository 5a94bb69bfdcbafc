"""What an xlsx file holds beside the stored values, which are all that the workbook reader gives.

It shows a formula that no program has worked out as a gap or a stand-in 0, and `25%` as 0.25.
"""

import re
import zlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import BadZipFile, ZipFile

from logitflow.errors import InputError

_FORMULA = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>([^<]*)</[\w:]+>)'
    rb"\s*(?:<(?:\w+:)?v>([^<]*))?"
)
_NUMBER = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)\d+"(?: s="(\d+)")?(?: t="n")?>')
STYLED = 1 << 20  # bytes of a sheet, enough to see each column's format
_DOWN_A_COLUMN = re.compile(rb"=?[A-Z]+\((?:\d+,)?\$?([A-Z]+)\$?\d+:\$?\1\$?\d+\)")  # a total


def _sheet_part(book: ZipFile, sheet: str) -> str:
    sheets = fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = next(each.attrib for each in sheets if each.get("name") == sheet)
    link = next(value for key, value in attributes.items() if key.endswith("}id"))
    links = fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


class Markup(NamedTuple):
    """By column, counted from 0."""

    unworked: dict[int, str]  # the address of the first such formula
    percentages: set[int]


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])) - 1


def read_markup(path: Path, sheet: str, first_row: int) -> Markup:
    try:
        with ZipFile(path) as book:
            if "xl/workbook.xml" not in book.namelist():
                return Markup({}, set())
            is_pending = b'fullCalcOnLoad="1"' in book.read("xl/workbook.xml")
            content = book.read(_sheet_part(book, sheet))
            return Markup(_unworked(content, first_row, is_pending), _percentages(book, content))
    except (BadZipFile, KeyError, ParseError, RuntimeError, zlib.error) as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again.") from None


def _percentages(book: ZipFile, content: bytes) -> set[int]:
    """The columns in which most numbers are shown as percentages."""
    if "xl/styles.xml" not in book.namelist():
        return set()
    styles = fromstring(book.read("xl/styles.xml"))
    formats = {"9", "10"} | {  # built in. In quotes or after a backslash, % is only a sign
        each.get("numFmtId")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|[\\_].', "", each.get("formatCode", ""))
    }
    shown = [each.get("numFmtId") in formats for each in styles.iterfind("{*}cellXfs/{*}xf")]
    percent = {b"%d" % at for at, is_percent in enumerate(shown) if is_percent}
    lead: Counter[int] = Counter()
    for letters, style in _NUMBER.findall(content[:STYLED]) if percent else ():
        lead[_column(letters)] += 1 if style in percent else -1
    return set(+lead)


def _unworked(content: bytes, first_row: int, is_pending: bool) -> dict[int, str]:
    formulas = _FORMULA.findall(content) if b"f>" in content else []
    stand_ins = is_pending and all(value == b"0" for *_, value in formulas)
    found: dict[int, str] = {}
    for letters, row, attributes, formula, value in formulas:
        is_unworked = stand_ins or not (value or b't="str"' in attributes)
        if is_unworked and int(row) >= first_row and not _DOWN_A_COLUMN.fullmatch(formula):
            found.setdefault(_column(letters), (letters + row).decode())
    return found
