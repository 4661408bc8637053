"""Prints the seconds that TableTransformer and its peers take on a CSV file that is held as a frame.

All standardise the numbers and datetimes, fill the missing ones, and give each category an id, in float32.
The peers are told each column's kind. Argument: the file.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder, StandardScaler

from pourback.sklearn import TableTransformer

RUNS, SINGLE_ROWS = 5, 50

warnings.simplefilter("ignore")
polars = pl.read_csv(
    sys.argv[1], null_values=["NA", ""], try_parse_dates=True, infer_schema_length=30_000
).rechunk()
kinds = TableTransformer().fit(polars).fit_.kinds
polars = polars.select(name for name, kind in kinds.items() if kind not in ("identifier", "text"))
pandas = polars.to_pandas()
labels = [name for name, dtype in polars.schema.items() if dtype == pl.String]
dates = [name for name, dtype in polars.schema.items() if dtype.is_temporal()]
values = [name for name in polars.columns if name not in labels]


def ours() -> TableTransformer:
    return TableTransformer(one_hot=False)


def column_transformer() -> Any:
    def scaled(*first: Any) -> Any:
        return make_pipeline(
            *first, StandardScaler(), FunctionTransformer(lambda x: np.nan_to_num(x.astype("f4"), False))
        )

    ids = OrdinalEncoder(
        dtype=np.float32, handle_unknown="use_encoded_value", unknown_value=-2, encoded_missing_value=-1
    )
    numbers = [name for name in values if name not in dates]
    ticks = FunctionTransformer(lambda frame: frame.astype("int64"))
    return ColumnTransformer(
        [("numbers", scaled(), numbers), ("dates", scaled(ticks), dates), ("ids", ids, labels)]
    )


def in_polars() -> Any:
    """The statistics and the categories in one query, and the matrix in another."""
    numbers = [pl.col(name).to_physical().cast(pl.Float64) for name in values]
    statistics = [number.mean().name.suffix(" mean") for number in numbers] + [
        number.std(0) for number in numbers
    ]
    categories = [pl.col(name).drop_nulls().unique().sort().implode() for name in labels]
    fit = polars.select(statistics + categories).row(0, named=True)
    scaled = [
        (number - fit[f"{name} mean"]) / (fit[name] or 1.0)
        for name, number in zip(values, numbers, strict=True)
    ]
    ids = [pl.col(name).cast(pl.Enum(fit[name])).to_physical() for name in labels]
    return polars.select(column.cast(pl.Float32).fill_null(0) for column in scaled + ids).to_numpy(order="c")


def one_by_one(transformer: Any, frame: Any) -> Callable[[], object]:
    rows = [frame[row : row + 1] for row in range(SINGLE_ROWS)]
    transformer.fit(frame)
    return lambda: [transformer.transform(row) for row in rows]


jobs: dict[str, Callable[[], object]] = {
    "ours on pandas": lambda: ours().fit_transform(pandas),
    "ours on Polars": lambda: ours().fit_transform(polars),
    "scikit-learn": lambda: column_transformer().fit_transform(pandas),
    "Polars": in_polars,
    "row, ours on pandas": one_by_one(ours(), pandas),
    "row, ours on Polars": one_by_one(ours(), polars),
    "row, scikit-learn": one_by_one(column_transformer(), pandas),
}
# Ours leaves booleans as 0 and 1.
alike, fitted = [name for name in values if kinds[name] != "boolean"], ours()
matrix, features = fitted.fit_transform(polars), fitted.get_feature_names_out().tolist()
np.testing.assert_allclose(
    matrix[:, [features.index(name) for name in alike]],
    in_polars()[:, [values.index(name) for name in alike]],
    atol=1e-5,
)
best = dict.fromkeys(jobs, float("inf"))
# In turns, since the machine's speed drifts.
for name, job in [*jobs.items()] * RUNS:
    start = time.perf_counter()
    job()
    best[name] = min(
        best[name], (time.perf_counter() - start) / (SINGLE_ROWS if name.startswith("row") else 1)
    )
print(json.dumps(best))
