"""Four files whose statistics are false, written by ordinary calls to Polars and fastparquet.

Exactly one row of each matches the filter in FILTERS, and a reader that trusts the footer misses
it. As a program: false_statistics.py FOLDER.
"""
import sys
from pathlib import Path

FILTERS = {
    "nan.parquet": "x=100.5",
    "decimal.parquet": "x=5.00",
    "null-count.parquet": "x=x",
    "categorical.parquet": "x=m",
}


def write(folder):
    """Writes the files into `folder`. Needs polars, fastparquet, pandas and numpy."""
    import fastparquet
    import numpy as np
    import pandas as pd
    import polars as pl

    folder.mkdir(parents=True, exist_ok=True)

    # The page that holds the NaN is left out of the chunk's bounds, and indexed as all null.
    floats = np.arange(250_000) + 0.5
    floats[10] = np.nan
    pl.DataFrame({"x": floats}).write_parquet(folder / "nan.parquet")

    # The pages' bounds are merged as unsigned bytes, so the maximum is negative.
    decimals = pl.Series(range(-70_000, 130_000)).cast(pl.Decimal(38, 2))
    pl.DataFrame({"x": decimals}).write_parquet(folder / "decimal.parquet")

    # The null count is multiplied by the number of pages, so the chunk looks all null.
    pl.DataFrame({"x": [None, "x"]}).write_parquet(folder / "null-count.parquet", data_page_size=1)

    # The bounds follow the order of the categories, not of their text.
    with pd.option_context("future.infer_string", False):
        frame = pd.DataFrame({"x": pd.Categorical(["z", "a", "m"], categories=["z", "m", "a"])})
        fastparquet.write(str(folder / "categorical.parquet"), frame, stats=True)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
