"""The one error that means "your input needs a change", as opposed to a bug."""


class InputError(ValueError):
    """Bad input. The message names the file, the place and the fix, and is shown as it is."""
