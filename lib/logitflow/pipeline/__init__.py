"""What the rules share: the config, settings and digests, running a step, and the clean-up."""
