"""What `logitflow predict` does, with LightGBM: scoring_peer.py MODEL.txt DATA.csv OUT.csv."""

import sys

import lightgbm
import polars as pl

if __name__ == "__main__":
    model = lightgbm.Booster(model_file=sys.argv[1])
    table = pl.read_csv(sys.argv[2], infer_schema_length=10_000)
    words = [name for name, kind in table.schema.items() if kind == pl.String]
    coded = table.with_columns(
        pl.col(name).cast(pl.Enum(levels), strict=False).to_physical()
        for name, levels in zip(words, model.pandas_categorical or [], strict=True)
    )
    pl.DataFrame({"probability": model.predict(coded.to_numpy())}).write_csv(sys.argv[3])
