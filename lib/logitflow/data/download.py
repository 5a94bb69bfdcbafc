"""Fetch a file, checked by SHA-256."""

import ftplib
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from logitflow.errors import InputError

RETRIES = 2


def download(url: str, sha256: str, path: Path) -> None:
    import pooch

    pooch.get_logger().disabled = True
    with TemporaryDirectory(dir=path.parent, prefix=".download-") as folder:
        store = pooch.create(
            folder, "", registry={"file": sha256}, urls={"file": url}, retry_if_failed=RETRIES
        )
        try:
            fetched = Path(store.fetch("file"))
        except (OSError, ValueError, EOFError, ftplib.Error) as error:
            raise InputError(
                f"{path.name} could not be downloaded ({_reason(error)}). "
                f"Get it from {url} and save it as {path.absolute()}"
            ) from None
        # Pooch's file is private to its owner. A new file shows the usual mode.
        Path(folder, "usual").touch()
        shutil.copymode(Path(folder, "usual"), fetched)
        fetched.replace(path)


def _reason(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server cannot be reached"
    return "its SHA-256 is not the config's" if type(error) is ValueError else str(error)
