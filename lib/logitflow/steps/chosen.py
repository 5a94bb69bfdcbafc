"""Among a job's inputs for every λ, those of the chosen one."""

from collections.abc import Sequence
from pathlib import Path

from logitflow.evaluation.records import Selection
from logitflow.names import lambda_name


def of_chosen_lambda(paths: Sequence[str], selection: Selection, *below: str | None) -> str:
    """`below` are the folders between the λ's and the file."""
    assert selection.lam is not None
    folders = (f"lambda_{lambda_name(selection.lam)}", *below)
    (path,) = (each for each in paths if Path(each).parts[-1 - len(folders) : -1] == folders)
    return path
