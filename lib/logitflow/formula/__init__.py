"""R's notation for a model, from text to records. Nothing in a formula is ever run."""
