"""`make bench`: print the tables of docs/performance.md. Arguments choose among the parts."""

import sys
from importlib import import_module

PARTS = ("solvers", "shortcuts", "sweep", "reading", "validation", "categories", "scale")

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        raise SystemExit(f"Unknown: {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
    for part in sys.argv[1:] or PARTS:
        import_module(part).main()
