"""What a model does with each column: its importance, and its curve."""
