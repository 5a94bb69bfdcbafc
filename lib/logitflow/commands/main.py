"""Arguments, exit codes and error messages."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import logitflow
from logitflow.errors import InputError, settings_as

_READ_KEYS = ("delimiter", "decimal", "encoding", "header", "sheet", "skip")
_CASE_KEYS = ("match_case", "ignore_case")  # of init alone: a model remembers
_COLUMN_KEYS = {
    "id": "carried into the outputs, and never fitted",
    "group": "that names each row's subject, such as a patient; their rows stay together",
    "count": "with the number of observations that a row stands for",
    "weight": "of sampling weights",
    "trials": "with each row's number of trials; the label then counts successes",
    "offset": "to add to the log odds, with no coefficient",
}
_LIST_KEYS = {
    "categorical": "fit as a category, although it holds numbers",
    "features": "fit, although it looks like an id or a weight",
    "exclude": "leave out",
}


def _delimiter(text: str) -> str:
    text = text.replace("\\t", "tab")
    if text not in ("tab", "whitespace", "aligned") and not (
        len(text.encode()) == 1 and text not in '"\r\n'
    ):
        raise argparse.ArgumentTypeError("use one character, tab, whitespace or aligned")
    return text


def _line_count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("use a whole number, 0 or more")
    return int(text)


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(text.replace(",", "."))) <= 1:
            return value
    raise argparse.ArgumentTypeError("use a probability from 0 to 1, such as 0.25 for 25%")


def _parser() -> argparse.ArgumentParser:
    reading = argparse.ArgumentParser(add_help=False)
    group = reading.add_argument_group(
        "reading DATA", "Each is worked out from the file unless given."
    )
    group.add_argument(
        "--delimiter", type=_delimiter, help="one character, tab, whitespace or aligned"
    )
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help='"." or ","')
    group.add_argument("--encoding", help="such as utf-8, cp1252 or gb18030")
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether the table has column names"
    )
    group.add_argument("--sheet", help="the sheet of a workbook")
    group.add_argument("--skip", type=_line_count, metavar="N", help="lines above the table")

    parser = argparse.ArgumentParser(
        prog="logitflow",
        description="Binary logistic regression: start a project, and score rows with its model.",
        epilog="Exit codes: 0 done, 1 bad input, 2 bad arguments, 130 interrupted.",
    )
    parser.add_argument("--version", action="version", version=f"logitflow {logitflow.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    data_help = "a CSV, TSV, text, gzip, Parquet, Excel, ods, Stata or SAS file"
    model_help = "a trained model, such as results/NAME/best/model.json"

    about = "start a project that fits models to DATA; run it with `snakemake --cores 4`"
    init = commands.add_parser("init", parents=[reading], help=about, description=about)
    init.add_argument("data", type=Path, metavar="DATA", help=data_help)
    init.add_argument("--label", required=True, metavar="COLUMN", help="the column to predict")
    init.add_argument(
        "--positive",
        action="append",
        metavar="VALUE",
        help="the label whose probability you want; or several, such as '[2, 3]', against the rest",
    )
    init.add_argument(
        "--test", type=Path, metavar="FILE", help="further rows, never fitted, for a final score"
    )
    for key, what in _COLUMN_KEYS.items():
        init.add_argument(f"--{key}", metavar="COLUMN", help=f"a column {what}")
    for key, what in (
        ("group", "the rows are independent"),
        ("weight", "no column holds sampling weights"),
    ):
        about = f"{what}, whatever the data suggests"
        init.add_argument(f"--no-{key}", dest=key, action="store_const", const="false", help=about)
    for key, what in _LIST_KEYS.items():
        init.add_argument(
            f"--{key}",
            action="append",
            default=[],
            metavar="COLUMN",
            help=f"a column to {what}; may be repeated",
        )
    for key, what in (("match-case", "differ"), ("ignore-case", "are the same")):
        about = f"a column in which `a` and `A` {what}; may be repeated"
        init.add_argument(f"--{key}", action="append", metavar="COLUMN", help=about)
    init.add_argument(
        "--dir", type=Path, default=Path(), help="the project's folder (default: this one)"
    )

    about = "score each row of DATA with a model"
    predict = commands.add_parser("predict", parents=[reading], help=about, description=about)
    predict.add_argument("model", type=Path, metavar="MODEL.json", help=model_help)
    predict.add_argument("data", type=Path, metavar="DATA", help=data_help)
    predict.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT.csv",
        help="where the scores go (default: standard output)",
    )
    predict.add_argument(
        "--threshold",
        type=_probability,
        metavar="P",
        help="predict the positive class from this probability up (default: the model's own)",
    )
    predict.add_argument(
        "--explain",
        action="store_true",
        help="add the columns that raise or lower each row's score most, and by how much",
    )

    about = "write a model as a query that scores the rows of a table in a database"
    export = commands.add_parser("export", help=about, description=about)
    export.add_argument("model", type=Path, metavar="MODEL.json", help=model_help)
    export.add_argument(
        "--sql",
        action="store_true",
        required=True,
        help="as one SELECT for SQLite, DuckDB or PostgreSQL, on standard output",
    )
    export.add_argument(
        "--table", default="data", metavar="NAME", help="the table or view to score (default: data)"
    )
    export.add_argument("--column", metavar="NAME", help="the column to add (default: probability)")
    return parser


def _labels(given: list[str] | None) -> str | list[str] | None:
    """One label, or several: from a repeated flag, or from a list as a config has it."""
    if given is None or len(given) > 1:
        return given
    if given[0].startswith("[") and given[0].endswith("]"):
        import yaml

        with suppress(yaml.YAMLError):
            return [str(each) for each in yaml.load(given[0], yaml.BaseLoader)]
    return given[0]


def _flags(command: str) -> dict[str, str]:
    """The flag that stands for each key of a config."""
    keys = [f"read.{key}" for key in _READ_KEYS + _CASE_KEYS]
    if command == "init":
        keys += ["label", "positive", *_COLUMN_KEYS, *_LIST_KEYS]
    return {key: "--" + key.removeprefix("read.").replace("_", "-") for key in keys}


def _run(arguments: argparse.Namespace) -> None:
    given = {key: getattr(arguments, key, None) for key in _READ_KEYS + _CASE_KEYS}
    read = {key: value for key, value in given.items() if value is not None}
    if arguments.command == "init":
        from logitflow.commands.init import init

        choices = {key: getattr(arguments, key) for key in ("label", *_COLUMN_KEYS, *_LIST_KEYS)}
        choices |= {"insisted": choices.pop("features"), "positive": _labels(arguments.positive)}
        init(arguments.data, arguments.dir, arguments.test, read=read, **choices)
    elif arguments.command == "export":
        from logitflow.commands.export import export

        export(arguments.model, arguments.table, arguments.column)
    else:
        from logitflow.commands.predict import predict

        predict(
            arguments.model,
            arguments.data,
            arguments.output,
            read,
            arguments.explain,
            arguments.threshold,
        )


def main(argv: Sequence[str] | None = None) -> int:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    arguments = _parser().parse_args(argv)
    try:
        with settings_as(_flags(arguments.command)):
            _run(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
