"""The one error that means "your input needs a change", and how a message names a setting."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_flags: dict[str, str] = {}  # shared by all threads, as a command's flags are


class InputError(ValueError):
    """Bad input. The message names the file, the place and the fix, and is shown as it is."""


def setting(key: str, value: str | None = None) -> str:
    """A key of the config as its user would type it: `count: n`, or in a command `--count n`."""
    if key not in _flags:
        return f"`{key}`" if value is None else f"`{key}: {value}`"
    if value is None:
        return f"`{_flags[key]}`"
    if value == "false":
        return f"`--no-{_flags[key].removeprefix('--')}`"
    return f"`{_flags[key]} {shlex.quote(value)}`"


@contextmanager
def settings_as(flags: Mapping[str, str]) -> Iterator[None]:
    """While a command runs, messages name these keys by the flags that stand for them."""
    _flags.update(flags)
    try:
        yield
    finally:
        _flags.clear()
