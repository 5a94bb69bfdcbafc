"""When, where and with what a run was made: the part of provenance.json that is not a digest."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import logitflow
from logitflow.runtime import blas_libraries

_PACKAGES = (
    "snakemake",
    "numpy",
    "scipy",
    "pandas",
    "polars",
    "matplotlib",
    "pillow",
    "chardet",
    "python-calamine",
)
_BLAS_FACTS = ("internal_api", "version", "architecture", "threading_layer")


def describe_environment() -> dict[str, Any]:
    return {
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "host": platform.node(),
        "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
        "versions": {"python": platform.python_version(), "logitflow": logitflow.__version__}
        | {package: version(package) for package in _PACKAGES},
        "blas": [
            {key: getattr(library, key, None) for key in _BLAS_FACTS}
            for library in blas_libraries()
        ],
    }
