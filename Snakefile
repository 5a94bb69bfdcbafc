import sys
from pathlib import Path

# The checkout's own library, whatever else is installed.
sys.path.insert(0, str(Path(workflow.basedir) / "lib"))


include: "workflow/pipeline.smk"


rule all:
    input:
        rules.everything.input,
