"""Whether a run passes."""
