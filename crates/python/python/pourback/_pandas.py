"""A pandas frame to an Arrow table and back, exactly. What would not come back is refused."""

import warnings
from collections import defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ._pandas_columns import Note, comes_back, describe, dtype_of, null_codes, restore, with_plain_categories

REMEDY = "Give it one plain type first, as with astype('str')"
_ROWS_FOR_THREADS = 100_000
_FAULTS = (pa.ArrowException, TypeError, ValueError, OverflowError, AttributeError)


def to_arrow(frame: pd.DataFrame) -> tuple[Any, Note, list[str]]:
    """The table, the note that `from_arrow` needs, and the columns that come after the frame's own."""
    origin, index, width = describe_frame(frame), frame.index, frame.shape[1]
    if not _labels(origin["labels"]).identical(frame.columns):
        raise ValueError(f"the labels of the columns would not come back exactly. {REMEDY}")
    table = _converted(frame, [note["name"] for note in origin["columns"]])
    origin["index"] = _describe_axis(index)
    levels = [index.get_level_values(n) for n in range(len(origin["index"].get("levels", [])))]
    notes = origin["columns"] + origin["index"].get("levels", [])
    columns: list[Any] = [*(own for _, own in frame.items()), *levels]
    for place, (values, note) in enumerate(zip(columns, notes, strict=True)):
        if values.dtype == object and pa.types.is_list(table.field(place).type):
            note["arrays"] = any(isinstance(own, np.ndarray) for own in values)
        if not _succeeds(comes_back, values, table.column(place), note):
            what = f"column {values.name!r}" if place < width else "the index"
            raise ValueError(f"{what} ({values.dtype}) would not come back exactly. {REMEDY}")
        if values.dtype == object and table.column(place).null_count:
            codes = null_codes(values.to_numpy())
            note["null"] = int(codes.max())
            if ((codes >= 0) & (codes != note["null"])).any():
                note["codes"] = table.num_columns
                table = table.append_column(f"__nulls_{place}__", pa.array(codes))
    if any(origin["index"].get("casts", [])) and not _axis(origin["index"], levels).equals(index):
        raise ValueError("a level of the index has gaps among integers that floats cannot hold")
    if not _succeeds(_keeps_axis, index, origin["index"]):
        raise ValueError("the name or the frequency of the index would not come back. Use reset_index first")
    origin["width"] = table.num_columns
    return table, origin, [f"#{place + 1}" for place in range(width, table.num_columns)]


def describe_frame(frame: pd.DataFrame) -> Note:
    """Its columns and their labels."""
    labels = _describe_axis(frame.columns)
    for level, note in enumerate(labels.get("levels", [])):
        note["values"] = [_plain(label) for label in frame.columns.get_level_values(level).tolist()]
    each = zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
    columns = [{"name": str(label), **describe(dtype)} for label, dtype in each]
    return {"frame": "pandas", "columns": columns, "labels": labels, "width": len(columns)}


def from_arrow(table: Any, origin: Note, rows: Any, *, has_index: bool) -> pd.DataFrame:
    """Unless it `has_index`, the table has only some of the columns.

    Otherwise it has all, and perhaps more.
    """
    notes, labels, names = origin["columns"], _labels(origin["labels"]), table.column_names
    if has_index:
        # For each column of the table that the frame is to have, its place in the source.
        sources: dict[int, int | None] = {place: place for place in range(len(notes))}
        sources |= dict.fromkeys(range(origin["width"], table.num_columns))
    else:
        named = defaultdict[str, deque[int]](deque)
        for place, note in enumerate(notes):
            named[note["name"]].append(place)
        sources = {place: named[name].popleft() if named[name] else None for place, name in enumerate(names)}
    positions = pd.RangeIndex(table.num_rows)

    def column(place: int, note: Note | None) -> Any:
        if note is None:
            return table.column(place).to_pandas()
        codes = table.column(note["codes"]).to_numpy() if has_index and "codes" in note else None
        values = restore(table.column(place), note, codes)
        return pd.Series(values, positions, values.dtype, copy=False)

    own_notes = [None if source is None else notes[source] for source in sources.values()]
    # Arrow joins the chunks of a column without the GIL.
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        each = threads.map if table.num_rows > _ROWS_FOR_THREADS else map
        own = dict(zip(sources, each(column, sources, own_notes), strict=True))
    frame = pd.DataFrame(own, index=positions, copy=False)
    if None in sources.values():
        labels = pd.Index(
            [names[place] if source is None else labels[source] for place, source in sources.items()]
        )
    frame.columns = labels if len(labels) == len(sources) else labels.take(np.array([*sources.values()], int))
    if has_index:
        levels = [column(len(notes) + n, note) for n, note in enumerate(origin["index"].get("levels", []))]
        frame.index = _axis(origin["index"], levels, rows)
        frame.attrs = (table.schema.pandas_metadata or {}).get("attributes", {})
    return frame


def _converted(frame: pd.DataFrame, names: list[str]) -> Any:
    """With the metadata by which pandas reads a pumped Parquet file, unless labels repeat."""
    is_unique, frame = len(set(names)) == len(names), frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.CategoricalDtype):
            frame.isetitem(place, with_plain_categories(frame.iloc[:, place].array))
    try:
        with warnings.catch_warnings():
            # They are about labels, which the note keeps.
            warnings.filterwarnings("ignore", "The DataFrame has .* names?", UserWarning)
            table = pa.Table.from_pandas(
                frame if is_unique else frame.set_axis(range(len(names)), axis=1),
                preserve_index=None if _has_row_numbers(frame) else True,
            )
    except _FAULTS as error:
        odd = (f"column {label!r}" for label, own in frame.items() if not _succeeds(_is_stored, own))
        raise ValueError(f"{next(odd, 'the index')} cannot be stored ({error.args[0]}). {REMEDY}") from error
    if not table.num_columns:
        raise ValueError("the frame has no columns")
    return table if is_unique else table.rename_columns(names + table.column_names[len(names) :])


def _has_row_numbers(frame: pd.DataFrame) -> bool:
    """Any other index is stored, so that a file of some rows has their labels."""
    return frame.index.identical(pd.RangeIndex(len(frame)))


def _is_stored(column: "pd.Series[Any]") -> bool:
    return pa.Table.from_pandas(column.to_frame(""), preserve_index=False) is not None


def _describe_axis(axis: pd.Index) -> Note:
    """All of an index or of the labels but their values."""
    note: Note = {"names": [_plain(name) for name in axis.names]}
    if isinstance(axis, pd.RangeIndex):
        return note | _describe_range(axis)
    is_multi = isinstance(axis, pd.MultiIndex)
    levels = [describe(axis.get_level_values(level).dtype) for level in range(axis.nlevels)]
    if isinstance(axis, pd.MultiIndex):
        # The values of a level of integers are floats if it has gaps.
        own = [_describe_range(level) or describe(level.dtype) for level in axis.levels]
        note["casts"] = [
            None if level == values else level for level, values in zip(own, levels, strict=True)
        ]
    has_freq = isinstance(axis, pd.DatetimeIndex | pd.TimedeltaIndex)
    return note | {
        "levels": levels,
        "multi": is_multi,
        "freq": getattr(axis, "freqstr", None) if has_freq else None,
    }


def _describe_range(axis: pd.Index) -> Note:
    is_range = isinstance(axis, pd.RangeIndex)
    return {"range": [int(getattr(axis, part)) for part in ("start", "stop", "step")]} if is_range else {}


def _with_level(multi: Any, place: int, cast: Note) -> Any:
    """The same values, with one level of the type that it had."""
    if "range" not in cast:
        return multi.set_levels(multi.levels[place].astype(dtype_of(cast)), level=place)
    levels, codes = list(multi.levels), list(multi.codes)
    levels[place] = pd.RangeIndex(*cast["range"])
    codes[place] = levels[place].get_indexer(multi.get_level_values(place))
    return pd.MultiIndex(levels, codes, names=multi.names)


def _axis(note: Note, levels: list[Any], rows: Any = None) -> pd.Index:
    names = [_label(name) for name in note["names"]]
    if "range" in note:
        numbers = pd.RangeIndex(*note["range"]).rename(names[0])
        return numbers if rows is None else numbers.take(rows)
    each = [pd.Index(values, dtype=values.dtype, tupleize_cols=False) for values in levels]
    if note["multi"]:
        multi = pd.MultiIndex.from_arrays(each, names=names)
        for place, cast in enumerate(note["casts"]):
            multi = _with_level(multi, place, cast) if cast else multi
        return multi
    axis: Any = each[0].rename(names[0])
    if note["freq"] and rows is None:
        axis.freq = note["freq"]
    return axis  # type: ignore[no-any-return]


def _labels(note: Note) -> pd.Index:
    def level(own: Note) -> Any:
        values = pd.Index([_label(label) for label in own["values"]], dtype=object, tupleize_cols=False)
        return values.astype("category" if own["dtype"] == "category" else dtype_of(own))

    return _axis(note, [level(own) for own in note.get("levels", [])])


def _keeps_axis(axis: pd.Index, note: Note) -> bool:
    keeps_freq = not note.get("freq") or pd.tseries.frequencies.to_offset(note["freq"]) == getattr(
        axis, "freq", None
    )
    return keeps_freq and [_label(name) for name in note["names"]] == list(axis.names)


def _plain(label: Any) -> Any:
    """A label as JSON can hold it."""
    if isinstance(label, tuple):
        return [_plain(part) for part in label]
    label = label.item() if isinstance(label, np.number | np.bool_) else label
    is_held = (
        label is None or isinstance(label, str | int) or (isinstance(label, float) and np.isfinite(label))
    )
    return label if is_held else None if pd.isna(label) else str(label)


def _label(plain: Any) -> Any:
    return tuple(map(_label, plain)) if isinstance(plain, list) else plain


def _succeeds(check: Any, *arguments: Any) -> bool:
    try:
        return bool(check(*arguments))
    except _FAULTS:
        return False
