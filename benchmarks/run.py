"""`make bench`: print the tables of docs/performance.md. Arguments choose among the parts.

`PART:A,B` passes A and B to a part that takes arguments.
"""

import sys
from importlib import import_module

PARTS = (
    "solvers",
    "shortcuts",
    "lasso",
    "sweep",
    "reading",
    "validation",
    "categories",
    "effects",
    "scale",
    "everyday",
    "quality",
    "quality_run",
    "quality_tall",
    "scoring",
    "drift",
)

if __name__ == "__main__":
    wanted = [argument.replace(":", ",").split(",") for argument in sys.argv[1:] or PARTS]
    if unknown := {part for part, *_ in wanted} - set(PARTS):
        raise SystemExit(f"Unknown: {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
    for part, *arguments in wanted:
        import_module(part).main(*arguments)
