"""Where the installed workflow is. A project's Snakefile includes `WORKFLOW`."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries these inside the package; a checkout has them beside lib/.
_HOME = _PACKAGE if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[1]
WORKFLOW = _HOME / "workflow" / "pipeline.smk"
PROFILES = _HOME / "profiles"
