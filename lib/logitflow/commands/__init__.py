"""The `logitflow` command."""
