"""Formats that are not read, refused by name rather than misread as CSV."""

import re
from pathlib import Path

from logitflow.errors import InputError

_SAVE = "Save the table as CSV or Parquet."
_SIGNATURES = {
    rb"\$FL[23]": "an SPSS file",
    rb"ARROW1|FEA1": "a Feather file",
    rb"RD[AX][23]\n|X\n\0\0": "an R data file",
    rb"SQLite format": "an SQLite database",
    rb"%PDF-": "a PDF document",
    rb"\x89HDF|MATLAB \d": "an HDF5 or MATLAB file",
    rb"\x93NUMPY": "a NumPy file",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "packed, and not with gzip",
}
_TEXTS = {
    r"(?im)^@relation\s": "in Weka's ARFF format",
    r"(?i)\A\s*<(?:\?xml|!doctype|html|table)": "an HTML or XML document",
    r'\A\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:': "in JSON format",
}
_LIBSVM = re.compile(r"[-+.,\d]+(?:\s+qid:\d+)?((?:\s+\d+:[-+.\deE]+)+)\s*(?:#.*)?\s*")
_TIME = re.compile(r"\s+[012]?\d:[0-5]\d")


def refuse_foreign_bytes(path: Path, start: bytes) -> None:
    for signature, what in _SIGNATURES.items():
        if re.match(signature, start):
            raise InputError(f"{path} is {what}, which logitflow does not read. {_SAVE}")


def refuse_foreign_text(path: Path, lines: list[str]) -> None:
    text = "".join(line[:200] for line in lines)
    for pattern, what in _TEXTS.items():
        if re.search(pattern, text):
            raise InputError(f"{path} is {what}, which logitflow does not read. {_SAVE}")
    rows = [line for line in lines if len(line.split(maxsplit=1)) > 1 and line[0] != "#"]
    pairs = [found[1] for row in rows if (found := _LIBSVM.fullmatch(row))]
    if 2 * len(pairs) > len(rows) and not all(map(_TIME.fullmatch, pairs)):
        raise InputError(
            f"{path} is in LIBSVM (SVMlight) format, which logitflow does not read. {_SAVE} Or, in "
            "Python, pass what `sklearn.datasets.load_svmlight_file` returns to `logitflow.fit`."
        )
