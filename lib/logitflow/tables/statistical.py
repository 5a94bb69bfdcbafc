"""Stata and SAS files, which pandas reads."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from logitflow.errors import InputError
from logitflow.names import shorten
from logitflow.tables.columnar import Frame
from logitflow.tables.source import ReadOptions, Source

_XPORT_ZERO = 16.0**-65  # what pandas makes of a transport file's 0


def _source(path: Path, program: str, read: Callable[[Any, Any], Any]) -> Source:
    import pandas as pd

    try:
        with path.open("rb") as file:
            frame = read(pd, file)
    except Exception as error:  # on a damaged file, these readers fail in any way at all
        raise InputError(
            f"{path} is not a readable {program} file ({shorten(str(error), 120)}). "
            "Export it as CSV."
        ) from None
    source = Frame(frame, path)
    source.how = {"format": program.lower()}
    return source


def stata(path: Path, options: ReadOptions) -> Source:
    def read(pd: Any, file: Any) -> Any:
        frame = pd.read_stata(file)
        for name, column in frame.select_dtypes("category").items():
            # A few labelled values, such as 99 for "refused", do not make ages categories.
            if not all(isinstance(level, str) for level in column.cat.categories):
                frame[name] = column.astype(object)
        return frame

    return _source(path, "Stata", read)


def sas(path: Path, options: ReadOptions) -> Source:
    encoding = options.encoding or "infer"
    return _source(
        path, "SAS", lambda pd, file: pd.read_sas(file, format="sas7bdat", encoding=encoding)
    )


def sas_transport(path: Path, options: ReadOptions) -> Source:
    def read(pd: Any, file: Any) -> Any:
        frame = pd.read_sas(file, format="xport", encoding=options.encoding or "utf-8")
        return frame.replace(_XPORT_ZERO, 0.0)

    return _source(path, "SAS", read)
