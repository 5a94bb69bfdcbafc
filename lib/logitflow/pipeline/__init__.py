"""What the rules share: the config, the plan of jobs, and running a step."""
