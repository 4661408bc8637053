"""What scikit-learn passes around, as tables for Rust.

These need not come back, so they take the quickest way.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._frames import is_frame_of, source
from ._pourback import Frame


def names_of(given: Any) -> list[str] | None:
    """The names of a table's columns, or `None` for a matrix."""
    if is_frame_of("pandas", given):
        return [str(label) for label in given.columns.tolist()]
    if is_frame_of("polars", given):
        return list(given.columns)
    return list(given.column_names) if is_frame_of("pyarrow", given, "Table") else None


def to_table(given: Any, names: list[str], threads: int | None, *, describe: bool) -> Frame:
    """Its columns in order, under these names.

    If it is to `describe` a frame, a fit can decode to the same kind.
    """
    if isinstance(given, np.ma.MaskedArray):
        return Frame.of_columns(names, [_to_arrow(column) for column in given.T], None)
    if isinstance(given, np.ndarray):
        if given.dtype.kind in "biufM":
            return Frame.of_matrix(names, given, threads)
        return Frame.of_columns(names, [_to_arrow(column) for column in given.T], None)
    if not is_frame_of("pandas", given):
        table = source(given).table
        assert isinstance(table, Frame)
        return table.renamed(names)
    origin = None
    if describe:
        from ._pandas import describe_frame

        origin = describe_frame(given)
    # The public way makes a Series of each column, which takes longer than all the rest of a row's transform.
    quickly = getattr(given, "_iter_column_arrays", None)
    columns = quickly() if quickly else (column.values for _, column in given.items())
    return Frame.of_columns(names, [_vector(values) for values in columns], origin)


def _vector(values: Any) -> Any:
    kind = values.dtype.kind
    if isinstance(values, np.ndarray):
        return values if kind in "biufM" else _to_arrow(values)
    if hasattr(values, "categories"):
        from ._pandas_columns import with_plain_categories

        return _to_arrow(with_plain_categories(values))
    if hasattr(values, "__arrow_array__"):
        return values.__arrow_array__()
    return values.asi8.view(values.dtype.base) if kind == "M" else _to_arrow(values)


def _to_arrow(values: Any) -> Any:
    """Objects of several types are read as a CSV file of them would be."""
    import pyarrow as pa

    if hasattr(values, "to_dense"):
        values = values.to_dense()
    try:
        column = pa.array(values, from_pandas=True)
        # Arrow makes bytes of all strings if one is bytes, and days of all datetimes if the first is a date.
        if values.dtype != object or not (pa.types.is_binary(column.type) or pa.types.is_date(column.type)):
            return column
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array([_text(value) for value in values], pa.string())


def _text(value: Any) -> str | None:
    if value is None or value is np.ma.masked or str(value) in ("nan", "<NA>", "NaT"):
        return None
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def to_matrix(table: Any) -> NDArray[Any]:
    """Of numbers if all columns have them, and otherwise of objects."""
    import pyarrow as pa

    columns = [column.to_numpy() for column in pa.table(table).columns]
    is_plain = all(column.dtype.kind in "biuf" for column in columns)
    return np.stack([column if is_plain else column.astype(object) for column in columns], axis=1)


def renamed(features: list[str], columns: dict[str, str]) -> list[str]:
    """Names such as `x3` and `x3_red`, with new names for the columns that they start with."""
    return [re.sub(r"^[^_]+", lambda stem: columns.get(stem[0], stem[0]), name) for name in features]
