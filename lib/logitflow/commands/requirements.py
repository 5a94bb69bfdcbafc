"""A project's requirements.txt, from the record that an installer keeps of a package's source.

logitflow is in no package index, so its bare name could install someone else's package.
"""

import re
import shlex
from dataclasses import dataclass, field
from importlib import metadata
from urllib.parse import quote, urlsplit

import msgspec

from logitflow import __version__

# Before a URL's @, only these are no secret: git's own user, and variables for pip to fill in.
_PUBLIC_USER = re.compile(r"git|\$\{[\w-]+\}(:\$\{[\w-]+\})?")
_WHEEL = f"./vendor/logitflow-{__version__}-py3-none-any.whl"


@dataclass(frozen=True)
class _Commit:
    vcs: str
    commit_id: str


@dataclass(frozen=True)
class _Archive:
    hashes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Folder:
    editable: bool = False


@dataclass(frozen=True)
class _DirectUrl:
    """direct_url.json, as the Python packaging specifications define it."""

    url: str
    subdirectory: str | None = None
    vcs_info: _Commit | None = None
    archive_info: _Archive = _Archive()
    dir_info: _Folder = _Folder()


@dataclass(frozen=True)
class Requirements:
    lines: list[str]
    advice: list[str]  # what to do, if CI cannot install them as they are

    @property
    def text(self) -> str:
        return "".join(
            f"{line}\n" for line in [*(f"# {each}" for each in self.advice), *self.lines]
        )


def _own_requirement(source: _DirectUrl) -> Requirements:
    parts = urlsplit(source.url)
    user, _, host = parts.netloc.rpartition("@")
    has_secret = bool(parts.query or (user and not _PUBLIC_USER.fullmatch(user)))
    url = f"{parts.scheme}://{host if has_secret else parts.netloc}{parts.path}".replace(" ", "%20")
    if source.vcs_info:
        url = f"{source.vcs_info.vcs}+{url}@{source.vcs_info.commit_id}"
    details = {"sha256": source.archive_info.hashes.get("sha256")}
    details["subdirectory"] = source.subdirectory
    if fragment := "&".join(f"{key}={quote(value)}" for key, value in details.items() if value):
        url += f"#{fragment}"
    line = f"--editable {url}" if source.dir_info.editable else f"logitflow @ {url}"
    if parts.scheme == "file":
        problem = "logitflow was installed from a path on this computer, which CI cannot reach."
    elif user or has_secret or parts.scheme == "ssh":
        problem = "logitflow's address needs a key or a password, which CI does not have."
    else:
        return Requirements([line], [])
    return Requirements([line], _to_keep_a_copy(problem, "ADDRESS" if has_secret else url))


def _to_keep_a_copy(problem: str, source: str) -> list[str]:
    return [
        problem,
        "To keep a copy in the project, run this in the project's folder:",
        f"  pip wheel --no-deps --wheel-dir vendor {shlex.quote(source)}",
        "Commit vendor/, and make this the one line for logitflow in the requirements:",
        f"  {_WHEEL}",
    ]


def requirements_for(direct_url: str | None, snakemake: str) -> Requirements:
    """`direct_url` is the text of direct_url.json, and `snakemake` a version."""
    try:
        own = _own_requirement(msgspec.json.decode(direct_url or "", type=_DirectUrl))
    except ValueError:
        problem = "Where logitflow was installed from is unknown, so CI cannot install it."
        own = Requirements([], _to_keep_a_copy(problem, "PATH_TO_LOGITFLOW"))
    return Requirements([*own.lines, f"snakemake=={snakemake}"], own.advice)


def installed_requirements() -> Requirements:
    found = next(iter(metadata.distributions(name="logitflow")), None)
    direct_url = found.read_text("direct_url.json") if found else None
    return requirements_for(direct_url, metadata.version("snakemake"))
