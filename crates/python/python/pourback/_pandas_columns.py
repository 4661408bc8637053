"""One column of pandas to Arrow and back. A *note* is the JSON that says what Arrow's type leaves open."""

import datetime as dt
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

Note = dict[str, Any]

NULLS = [None, float("nan"), pd.NA, pd.NaT]
"""What a column of objects may have for a missing value. Notes hold places in this list."""
_NULL_TYPES = {type(null): place for place, null in enumerate(NULLS)} | {np.float64: 1, np.float32: 1}


def describe(dtype: Any) -> Note:
    """It has no values, not even the names of categories."""
    if isinstance(dtype, np.dtype):
        return {"dtype": "object" if dtype.kind == "O" else dtype.str}
    if isinstance(dtype, pd.CategoricalDtype):
        return {
            "dtype": "category",
            "ordered": bool(dtype.ordered),
            "categories": describe(dtype.categories.dtype),
        }
    if isinstance(dtype, pd.StringDtype):
        return {"dtype": "string", "storage": dtype.storage, "nan": dtype.na_value is not pd.NA}
    return {"dtype": "arrow" if isinstance(dtype, pd.ArrowDtype) else str(dtype)}


def dtype_of(note: Note) -> Any:
    """The inverse of `describe`, for all but categories and Arrow's own types."""
    if note["dtype"] != "string":
        return pd.api.types.pandas_dtype(note["dtype"])
    return pd.StringDtype(note["storage"], np.nan) if note["nan"] else pd.StringDtype(note["storage"])


def null_codes(objects: Any) -> Any:
    """For each of some objects, the place in `NULLS` of what it is, or -1."""
    codes, is_null = np.full(len(objects), -1, np.int8), pd.isna(objects)
    codes[is_null] = [_NULL_TYPES.get(type(null), 1) for null in objects[is_null]]
    return codes


def with_plain_categories(values: Any) -> Any:
    """A `Categorical` with bins, periods and durations as their text, which Rust can count and name."""
    is_odd = isinstance(values.categories, pd.IntervalIndex | pd.PeriodIndex | pd.TimedeltaIndex)
    return (
        values.rename_categories(pd.Index([str(own) for own in values.categories], dtype="string"))
        if is_odd
        else values
    )


def _from_text(texts: list[str], dtype: Any) -> Any:
    """The inverse of `with_plain_categories`."""
    if not isinstance(dtype, pd.IntervalDtype):
        return pd.Index(texts, dtype=object).astype(dtype)
    ends = [_from_text([text[1:-1].split(", ")[side] for text in texts], dtype.subtype) for side in (0, 1)]
    return pd.IntervalIndex.from_arrays(ends[0], ends[1], closed=dtype.closed or "right")


def _is_text(kind: Any) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def restore(column: Any, note: Note, codes: Any = None) -> Any:
    """The values of a chunked array, which the caller may change. `codes` are the `null_codes` of a mix."""
    if note["dtype"] == "arrow":
        return pd.arrays.ArrowExtensionArray(column)
    if note["dtype"] == "category":
        return _categorical(column, note)
    if note["dtype"] == "object":
        return _objects(column, note, note.get("null", 0) if codes is None else codes)
    dtype = dtype_of(note)
    if isinstance(dtype, np.dtype):
        values = np.require(column.to_numpy(), requirements="W")
        # A decoded column of integers or booleans may have gained nulls.
        return values if column.null_count and dtype.kind in "biu" else values.astype(dtype, copy=False)
    if isinstance(dtype, pd.Float32Dtype | pd.Float64Dtype):
        # pandas' own way turns NaN into NA.
        floats = column.to_numpy().astype(note["dtype"].lower())
        return pd.arrays.FloatingArray(floats, column.is_null().to_numpy().copy())
    return dtype.__from_arrow__(column)


def _categorical(column: Any, note: Note) -> Any:
    """Decoded values come without a dictionary, and so without an order."""
    is_whole = pa.types.is_dictionary(column.type)
    encoded = (column if is_whole else column.dictionary_encode()).combine_chunks()
    own = note["categories"]
    if own["dtype"].startswith(("interval", "period", "<m8")) and _is_text(encoded.dictionary.type):
        values = _from_text(encoded.dictionary.to_pylist(), dtype_of(own))
    else:
        values = restore(pa.chunked_array([encoded.dictionary]), own)
    categories = pd.Index(values, dtype=values.dtype, tupleize_cols=False)
    codes = encoded.indices.fill_null(-1).to_numpy(zero_copy_only=False, writable=True)
    return pd.Categorical.from_codes(codes, categories, ordered=is_whole and note["ordered"])


def _objects(column: Any, note: Note, codes: Any) -> Any:
    is_quick = _is_text(column.type) or note.get("arrays")
    values = column.to_numpy() if is_quick else np.fromiter(column.to_pylist(), object, len(column))
    if note.get("arrays"):
        values = np.fromiter((own if own is None else own.copy() for own in values), object, len(values))
    if column.null_count:
        values, is_null = np.require(values, requirements="W"), column.is_null().to_numpy()
        values[is_null] = np.array([*NULLS, None], object)[np.broadcast_to(codes, len(values))[is_null]]
    return values


def comes_back(values: Any, column: Any, note: Note) -> bool:
    """Whether `restore` gives a Series or an Index back. Only objects need a look at every row."""
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biufmM":
        return True
    if values.dtype == object:
        if _is_text(column.type):
            return True
        objects, is_known = values.to_numpy(), column.is_valid().to_numpy()
        back = restore(column, note)
        are_nulls = all(type(null) in _NULL_TYPES for null in objects[~is_known])
        return are_nulls and all(map(_is_same, back[is_known], objects[is_known]))
    # A table without rows keeps nothing but its schema.
    back = restore(column[:1] if len(values) else pa.chunked_array([], column.type), note)
    ours, theirs = (pd.Series(own, dtype=own.dtype) for own in (back, values.array[:1]))
    return bool(ours.dtype == theirs.dtype and ours.equals(theirs))


def _is_same(ours: Any, theirs: Any) -> bool:
    """Equal, and of one type. NumPy's scalars and pandas' `Timestamp` count as Python's own."""
    if isinstance(theirs, np.ndarray):
        is_like = isinstance(ours, np.ndarray) and (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        return is_like and bool(pd.Index(ours).equals(pd.Index(theirs)))
    if isinstance(theirs, list):
        return isinstance(ours, list) and len(ours) == len(theirs) and all(map(_is_same, ours, theirs))
    if isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(_is_same(ours[key], theirs[key]) for key in theirs)
    if isinstance(theirs, dt.datetime | dt.time) and ours.utcoffset() != theirs.utcoffset():
        return False
    plain = theirs.item() if isinstance(theirs, np.number | np.bool_) else theirs
    return isinstance(plain, type(ours)) and bool(ours == plain)
