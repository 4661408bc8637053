"""Between the frames of pandas, Polars and Arrow and the tables that Rust reads.

None of the three is a dependency.
"""

import os
import sys
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._pourback import Frame

Path = str | os.PathLike[str]
Returned = Literal["pandas", "polars", "arrow", "csv"]
"""A kind of frame, or the bytes of a CSV file."""
Origin = dict[str, Any] | None
"""What a folder or a fit keeps about the frame that it was made from. `None` stands for a CSV file."""


class Source(NamedTuple):
    table: Frame | Path
    carried: list[str]
    """The columns that were added to give the frame back, such as those of an index."""


def is_frame_of(library: str, value: Any, kind: str = "DataFrame") -> bool:
    """A library that has not been imported has made no frame."""
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], kind, ()))


def source(given: Any) -> Source:
    """A table that `pump` can give back."""
    if isinstance(given, str | os.PathLike):
        return Source(given, [])
    if is_frame_of("pandas", given):
        from . import _pandas

        table, origin, carried = _pandas.to_arrow(given)
        return Source(Frame(table, origin), carried)
    if is_frame_of("polars", given):
        return Source(_of_polars(given), [])
    if is_frame_of("pandas", given, "Series") or is_frame_of("polars", given, "Series"):
        raise TypeError("a Series is one column, and a source is a table. Use to_frame() first")
    if hasattr(given, "__arrow_c_stream__"):
        return Source(
            Frame(given, {"frame": "batch" if is_frame_of("pyarrow", given, "RecordBatch") else "arrow"}), []
        )
    raise TypeError(
        f"a source is a path, or a pandas, Polars or Arrow table, and not a {type(given).__name__}"
    )


def _of_polars(frame: Any) -> Frame:
    """Polars exports its type `Null` in a form that Rust's Arrow refuses."""
    pl, dtypes = sys.modules["polars"], frame.dtypes
    origin: dict[str, Any] = {"frame": "polars"}
    kinds = set(map(type, dtypes))
    if pl.Object in kinds:
        name = frame.select(pl.col(pl.Object)).columns[0]
        raise ValueError(f"column {name!r} holds Python objects, which cannot be stored. Give it a type")
    for name in frame.columns if "Int128" in str(dtypes) else []:
        if "Int128" in str(frame[name].dtype):
            raise ValueError(f"column {name!r} has integers of 128 bits, which Arrow lacks. Cast it first")
    if pl.Null in kinds:
        origin["nulls"] = [
            name for name, dtype in zip(frame.columns, dtypes, strict=True) if dtype == pl.Null
        ]
        frame = frame.cast({pl.Null: pl.Boolean})
    if kinds & {pl.List, pl.Array, pl.Struct} and "Null" in str(frame.dtypes):
        return Frame(frame.to_arrow(), origin)
    return Frame(frame, origin)


class Output(NamedTuple):
    """Where Rust is to write records."""

    path: Path | None
    force: bool
    is_table: bool
    threads: int | None


class Destination:
    """Where the caller wants records, and how those that Rust has written become that."""

    def __init__(
        self, origin: Origin, to: Path | None, frame: Returned | None, force: bool, threads: int | None
    ):
        if frame not in (None, "pandas", "polars", "arrow", "csv"):
            raise ValueError(f"frame is 'pandas', 'polars', 'arrow' or 'csv', and not {frame!r}")
        if to is not None and frame is not None:
            raise ValueError("records go either to a file or into a frame")
        self.origin = origin or {}
        self.kind = frame or ("csv" if origin is None else origin.get("frame", "arrow"))
        self.output = Output(to, force, to is None and self.kind != "csv", threads)

    def finish(self, written: Any, rows: ArrayLike | None = None, *, has_index: bool = True) -> Any:
        """`rows` are those of the source that were written, if not all were."""
        if not self.output.is_table:
            return written
        if self.kind == "polars":
            import polars as pl

            frame = pl.DataFrame(written)
            nulls = [frame[name] for name in self.origin.get("nulls", []) if name in frame]
            return frame.with_columns(pl.lit(None).alias(own.name) for own in nulls if own.is_null().all())
        import pyarrow as pa

        table = pa.table(written)
        if self.kind == "batch":
            return pa.RecordBatch.from_arrays(
                [column.combine_chunks() for column in table.columns], schema=table.schema
            )
        if self.kind != "pandas":
            return table
        if self.origin.get("frame") != "pandas":
            return table.to_pandas()
        from . import _pandas

        picks = None if rows is None else np.asarray(rows, dtype=np.int64).ravel()
        return _pandas.from_arrow(table, self.origin, picks, has_index=has_index)


def with_categories_of(poured: Any, records: Any) -> Any:
    """Decoded `records`, with the categorical types of some rows of the `poured` frame wherever those fit."""
    if is_frame_of("polars", records):
        pl = sys.modules["polars"]
        for name, dtype in poured.schema.items():
            if name in records and dtype in (pl.Enum, pl.Categorical):
                cast = records[name].cast(dtype, strict=False)
                if cast.null_count() == records[name].null_count():
                    records = records.with_columns(cast)
    elif is_frame_of("pandas", records) and poured.columns.is_unique:
        for label, dtype in poured.dtypes.items():
            own = records[label] if dtype == "category" and label in records else None
            if own is not None and own.cat.categories.isin(dtype.categories).all():
                records[label] = own.cat.set_categories(dtype.categories, ordered=dtype.ordered)
    return records
