"""A model: how it is trained, saved and loaded, and how it scores new rows."""
