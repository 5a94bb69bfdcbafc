"""Fetch a dataset's missing files, checked by SHA-256."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from logitflow.errors import InputError


def fetch_missing(files: Sequence[Mapping[str, str]]) -> None:
    """Each has a `path`, and perhaps a `url` and `sha256`. No existing file is replaced."""
    failures = []
    for file in files:
        path = Path(file["path"])
        if path.exists() or "url" not in file:
            continue
        import pooch

        pooch.get_logger().disabled = True
        try:
            pooch.retrieve(file["url"], f"sha256:{file['sha256']}", path.name, path.parent)
        except (OSError, ValueError) as error:
            wrong_content = "SHA256 hash" in str(error)
            reason = "its SHA-256 is not the config's" if wrong_content else type(error).__name__
            failures.append(
                f"{path.name} could not be downloaded ({reason}). "
                f"Get it from {file['url']} and save it as {path.absolute()}"
            )
    if failures:
        raise InputError("\n".join(failures))
