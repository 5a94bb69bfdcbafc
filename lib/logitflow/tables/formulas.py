"""Formulas that no spreadsheet program has worked out, as in an xlsx file that a script wrote.

The workbook reader gives only stored values, so it shows these as gaps, or as a stand-in 0.
"""

import re
import zlib
from pathlib import Path
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import BadZipFile, ZipFile

from logitflow.errors import InputError

_FORMULA = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>([^<]*)</[\w:]+>)'
    rb"\s*(?:<(?:\w+:)?v>([^<]*))?"
)
_DOWN_A_COLUMN = re.compile(rb"=?[A-Z]+\((?:\d+,)?\$?([A-Z]+)\$?\d+:\$?\1\$?\d+\)")  # a total


def _sheet_part(book: ZipFile, sheet: str) -> str:
    sheets = fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = next(each.attrib for each in sheets if each.get("name") == sheet)
    link = next(value for key, value in attributes.items() if key.endswith("}id"))
    links = fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def unworked_formulas(path: Path, sheet: str, first_row: int) -> dict[int, str]:
    """By column, counted from 0, the address of the first such cell."""
    try:
        with ZipFile(path) as book:
            if "xl/workbook.xml" not in book.namelist():
                return {}
            is_pending = b'fullCalcOnLoad="1"' in book.read("xl/workbook.xml")
            content = book.read(_sheet_part(book, sheet))
    except (BadZipFile, KeyError, ParseError, RuntimeError, zlib.error) as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again.") from None
    formulas = _FORMULA.findall(content) if b"f>" in content else []
    stand_ins = is_pending and all(value == b"0" for *_, value in formulas)
    found: dict[int, str] = {}
    for letters, row, attributes, formula, value in formulas:
        is_unworked = stand_ins or not (value or b't="str"' in attributes)
        if is_unworked and int(row) >= first_row and not _DOWN_A_COLUMN.fullmatch(formula):
            column = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
            found.setdefault(column - 1, (letters + row).decode())
    return found
