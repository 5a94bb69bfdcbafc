"""`init` fits numbered kinds, such as a race of 1, 2 or 3, as categories."""

import numpy as np
import pandas as pd
import yaml

from logitflow.commands.init import init
from modelling import draw

KINDS = ["race", "Marital.status", "RaceMom", "study_site", "chest pain type"]
AMOUNTS = ["religiousness", "MPG.city", "years in occupation", "NoOfSites", "n_type", "education"]


def test_name_and_values_must_both_say_so(tmp_path, capsys):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.integers(1, 5, 200) for name in [*KINDS, *AMOUNTS, "region"]})
    frame = frame.assign(
        race=frame.race.where(frame.index != 7),
        site=rng.integers(2, size=200),
        county=rng.integers(4, size=200) / 2,
        species=rng.integers(90, size=200),
        city=rng.integers(1, 5, 200) * 5000,
        y=draw(rng, np.zeros(200)),
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    init(tmp_path / "t.csv", tmp_path / "p", label="y", insisted=["REGION"])
    config = yaml.safe_load((tmp_path / "p/config.yaml").read_text("utf-8"))
    assert config["datasets"]["t"]["categorical"] == KINDS
    assert "`race` seems to number kinds" in capsys.readouterr().out
