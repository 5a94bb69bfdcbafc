import csv

import numpy as np

from logitflow.tables.writing import write_table


def test_a_table_of_results_keeps_its_values(tmp_path):
    write_table(
        tmp_path / "t.csv",
        [
            {"term": "=1+1", "rows": 3, "cost": 0.1 + 0.2, "chosen": True, "note": None},
            {"term": "-5", "rows": None, "cost": np.nan, "chosen": False, "note": None},
            {"term": "a\r=b", "rows": 10**12, "cost": 1e-300, "chosen": None, "note": " @x"},
        ],
    )
    with (tmp_path / "t.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["term", "rows", "cost", "chosen", "note"],
            ["'=1+1", "3", "0.30000000000000004", "true", ""],
            ["-5", "", "", "false", ""],
            ["a\n=b", "1000000000000", "1e-300", "", "' @x"],
        ]
